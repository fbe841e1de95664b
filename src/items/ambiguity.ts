import { InvalidValue, quote } from './problems.js';

/** A type of value that has two conventions, such as dates with the day first or the month first. */
export interface AmbiguousFormat<Convention extends string> {
  conventions: readonly [Convention, Convention];
  /** The command-line flag that chooses a convention. */
  flag: string;
  /** Returns the value under each convention, or `undefined` where the text is not valid under it. */
  parse(text: string): readonly [string | undefined, string | undefined];
  /** Returns the reason why the text is valid under neither convention. */
  explainInvalid(text: string): string;
}

/**
 * Returns a parser for the cells of one column. An ambiguous cell follows the convention that the user chose, or else
 * the convention of the column's unambiguous cells. If there is neither, the cell is invalid.
 */
export function createColumnParser<Convention extends string>(
  { conventions, flag, parse, explainInvalid }: AmbiguousFormat<Convention>,
  column: string[],
  chosen: Convention | undefined,
): (text: string) => string | InvalidValue {
  const isRequiredByColumn = (index: number) =>
    column.some((text) => {
      const values = parse(text);
      return values[index] !== undefined && values[1 - index] === undefined;
    });
  let required: number[] | undefined;

  return (text) => {
    const values = parse(text);
    const [first, second] = values;
    const value = first ?? second;
    if (value === undefined) return new InvalidValue(`${quote(text)} ${explainInvalid(text)}`);
    if (chosen)
      return values[conventions.indexOf(chosen)] ?? new InvalidValue(`${quote(text)} does not match ${flag} ${chosen}`);
    if (second === undefined || value === second) return value;

    required ??= [0, 1].filter(isRequiredByColumn);
    if (required.length === 1) return required[0] === 0 ? value : second;
    const cause = required.length === 2 ? ', and the column mixes both formats' : '';
    const flags = conventions.map((convention) => `${flag} ${convention}`).join(' or ');
    return new InvalidValue(`${quote(text)} could be ${first} or ${second}${cause}. Choose one with ${flags}`);
  };
}
