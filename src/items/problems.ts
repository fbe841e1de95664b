import { UsageError } from '../base/errors.js';
import { formatCount } from '../base/wording.js';

const MOST_SHOWN = 10;
const MOST_QUOTED_CHARACTERS = 60;

/** Why a cell has no value. Not an `Error`: a file can hold a million of them, and stack traces are slow. */
export class Refusal {
  constructor(readonly reason: string) {}
}

/** Counts all that is wrong with a file, and keeps what is nearest its top. */
export class Problems {
  #count = 0;
  readonly #first: { line: number; text: string }[] = [];

  constructor(readonly file: string) {}

  add(line: number, message: string, column?: string): void {
    this.#count++;
    if (line >= (this.#first[MOST_SHOWN - 1]?.line ?? Infinity)) return;
    this.#first.push({ line, text: `line ${line}${column ? `, column ${column}` : ''}: ${message}` });
    this.#first.sort((a, b) => a.line - b.line).splice(MOST_SHOWN);
  }

  /** For a problem past which nothing can be read. */
  stop(line: number, message: string, column?: string): never {
    this.add(line, message, column);
    throw this.#error();
  }

  throwIfAny(): void {
    if (this.#count > 0) throw this.#error();
  }

  #error(): UsageError {
    const lines = this.#first.map(({ text }) => text.replace(/\p{C}/gu, '\uFFFD'));
    if (this.#count > lines.length) lines.push(`and ${this.#count - lines.length} more`);
    const title = `${this.file} has ${formatCount(this.#count, 'problem')}:`;
    return new UsageError([title, ...lines].join('\n  '));
  }
}

export function quote(text: string): string {
  return JSON.stringify(text.length > MOST_QUOTED_CHARACTERS ? `${text.slice(0, MOST_QUOTED_CHARACTERS)}…` : text);
}
