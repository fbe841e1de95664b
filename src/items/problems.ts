import { UsageError } from '../base/errors.js';
import { formatCount, formatNumber } from '../base/format.js';
import { MAX_ITEMS } from '../definitions/batch.js';

const MAX_LISTED_PROBLEMS = 10;
const MAX_QUOTED_CHARACTERS = 60;

/** Replaces a cell that cannot be parsed. It is not an `Error`, because a stack trace per cell would be slow. */
export class InvalidValue {
  constructor(readonly reason: string) {}
}

/** Counts all the problems in a file, and keeps those with the lowest line numbers for the error message. */
export class ProblemList {
  #count = 0;
  readonly #listed: { line: number; text: string }[] = [];

  constructor(readonly file: string) {}

  add(line: number, message: string, column?: string): void {
    this.#count++;
    if (line >= (this.#listed[MAX_LISTED_PROBLEMS - 1]?.line ?? Infinity)) return;
    this.#listed.push({ line, text: `line ${line}${column ? `, column ${column}` : ''}: ${message}` });
    this.#listed.sort((a, b) => a.line - b.line).splice(MAX_LISTED_PROBLEMS);
  }

  /** Reports a problem that makes the rest of the file unreadable. */
  addAndThrow(line: number, message: string, column?: string): never {
    this.add(line, message, column);
    throw this.#toError();
  }

  throwIfAny(): void {
    if (this.#count > 0) throw this.#toError();
  }

  #toError(): UsageError {
    const lines = this.#listed.map(({ text }) => text.replace(/\p{C}/gu, '\uFFFD'));
    if (this.#count > lines.length) lines.push(`and ${this.#count - lines.length} more`);
    const title = `${this.file} has ${formatCount(this.#count, 'problem')}:`;
    return new UsageError([title, ...lines].join('\n  '));
  }
}

export function checkItemCount(file: string, count: number): void {
  if (count <= MAX_ITEMS) return;
  throw new UsageError(`${file} has more than ${formatNumber(MAX_ITEMS)} items. Split it into several batches.`);
}

export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}…` : text);
}
