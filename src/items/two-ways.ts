import { quote, Refusal } from './problems.js';

/** A kind of value that two conventions spell differently. */
export interface Notation<Way extends string, Value> {
  ways: readonly [Way, Way];
  flag: string;
  /** The value under each of the two ways, where it has one. */
  read(text: string): readonly [Value | undefined, Value | undefined];
  /** Why a text has no value under either. */
  explain(text: string): string;
}

/**
 * A reader for the cells of one column. A cell with two meanings is read the way that the user chose, or the way
 * that other cells prove, and is otherwise refused.
 */
export function settle<Way extends string, Value extends string>(
  { ways, flag, read, explain }: Notation<Way, Value>,
  column: string[],
  chosen: Way | undefined,
): (text: string) => Value | Refusal {
  let proven: Set<number> | undefined;
  return (text) => {
    const readings = read(text);
    const [first, second] = readings;
    const any = first ?? second;
    if (any === undefined) return new Refusal(`${quote(text)} ${explain(text)}`);
    if (chosen) return readings[ways.indexOf(chosen)] ?? new Refusal(`${quote(text)} does not fit ${flag} ${chosen}`);
    if (second === undefined || any === second) return any;

    proven ??= provenWays(column, read);
    if (proven.size === 1) return proven.has(0) ? any : second;
    const cause = proven.size === 2 ? ', and the column has both spellings' : '';
    return new Refusal(
      `${quote(text)} could be ${first} or ${second}${cause}. Say which with ${flag} ${ways[0]} or ${flag} ${ways[1]}`,
    );
  };
}

function provenWays(column: string[], read: Notation<string, unknown>['read']): Set<number> {
  const proven = new Set<number>();
  for (const text of column) {
    const [first, second] = read(text);
    if ((first === undefined) !== (second === undefined)) proven.add(first === undefined ? 1 : 0);
  }
  return proven;
}
