import { readFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../base/errors.js';

/** Parses an option that takes JSON or `@FILE`. Returns undefined if the option was not given. */
export async function readJsonOption(flag: string, argument: string | undefined): Promise<unknown> {
  if (argument === undefined) return undefined;
  const path = argument.startsWith('@') ? argument.slice(1) : undefined;
  const throwUnreadable = (error: unknown) => {
    throw new UsageError(`The file of ${flag} cannot be read (${messageOf(error)}).`);
  };
  const bytes = path === undefined ? undefined : await readFile(path).catch(throwUnreadable);
  try {
    return JSON.parse(bytes ? new TextDecoder('utf-8', { fatal: true }).decode(bytes) : argument, rejectUnsafeInteger);
  } catch (error) {
    throw new UsageError(`${path ?? flag} is not valid JSON (${messageOf(error)}).`);
  }
}

function rejectUnsafeInteger(key: string, value: unknown): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  throw new Error(`"${key}" has too many digits for a number; put it in quotes`);
}
