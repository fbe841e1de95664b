import { readFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../base/errors.js';

/** The value of an option that takes JSON, or `@FILE`. */
export async function jsonArgument(flag: string, argument: string): Promise<unknown> {
  const path = argument.startsWith('@') ? argument.slice(1) : undefined;
  const bytes =
    path === undefined
      ? undefined
      : await readFile(path).catch((error) => {
          throw new UsageError(`The file of ${flag} cannot be read (${messageOf(error)}).`);
        });
  try {
    return JSON.parse(bytes ? new TextDecoder('utf-8', { fatal: true }).decode(bytes) : argument, (key, value) => {
      if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
        throw new Error(`"${key}" has too many digits for a number; put it in quotes`);
      }
      return value;
    });
  } catch (error) {
    throw new UsageError(`${path ?? flag} is not valid JSON (${messageOf(error)}).`);
  }
}
