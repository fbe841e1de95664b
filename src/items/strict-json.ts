import { type JSONVisitor, printParseErrorCode, visit } from 'jsonc-parser';
import { toExactNumber } from './numbers.js';
import { InvalidValue, quote } from './problems.js';

const MAX_DEPTH = 100;

/** The line and column count from 1. Like `InvalidValue`, this is not an `Error`, because stack traces are slow. */
export class InvalidJson {
  constructor(
    readonly reason: string,
    readonly line: number,
    readonly column: number,
  ) {}
}

/**
 * Returns the value, or an `InvalidJson`. Unlike `JSON.parse`, it rejects duplicate keys and numbers that would lose
 * digits. `onElement` is called with the line on which each element of a top-level array starts.
 */
export function parseStrictJson(text: string, onElement?: (line: number) => void): unknown {
  const root: unknown[] = [];
  const stack: (unknown[] | Record<string, unknown>)[] = [];
  let key = '';

  const fail = (reason: string, line: number, column: number) => {
    throw new InvalidJson(reason, line + 1, column + 1);
  };
  const addValue = (value: unknown, line: number) => {
    const parent = stack.at(-1) ?? root;
    if (parent === root[0] && Array.isArray(parent)) onElement?.(line + 1);
    if (Array.isArray(parent)) parent.push(value);
    else parent[key] = value;
  };
  const openContainer = (container: (typeof stack)[number], line: number, column: number) => {
    addValue(container, line);
    if (stack.push(container) > MAX_DEPTH) fail(`nested more than ${MAX_DEPTH} deep`, line, column);
  };
  const visitor: JSONVisitor = {
    onObjectBegin: (_offset, _length, line, column) => openContainer({}, line, column),
    onArrayBegin: (_offset, _length, line, column) => openContainer([], line, column),
    onObjectEnd: () => void stack.pop(),
    onArrayEnd: () => void stack.pop(),
    onObjectProperty(name, _offset, _length, line, column) {
      if (name === '__proto__') fail('"__proto__" cannot be a key', line, column);
      if (Object.hasOwn(stack.at(-1) ?? root, name)) fail(`the key ${quote(name)} appears twice`, line, column);
      key = name;
    },
    onLiteralValue(literal: unknown, offset, length, line, column) {
      const value = typeof literal === 'number' ? toExactNumber(text.slice(offset, offset + length)) : literal;
      if (value instanceof InvalidValue) fail(value.reason, line, column);
      addValue(value, line);
    },
    onError(code, offset, length, line, column) {
      const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
      const token = length ? quote(text.slice(offset, offset + length)) : 'the end';
      fail(`not valid JSON (${cause.toLowerCase()} at ${token})`, line, column);
    },
  };
  try {
    visit(text, visitor, { allowTrailingComma: true });
    return root[0];
  } catch (error) {
    if (error instanceof InvalidJson) return error;
    throw error;
  }
}
