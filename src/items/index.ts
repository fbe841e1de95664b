import type { z } from 'zod';
import type { ItemOptions } from './options.js';

export type { ItemOptions } from './options.js';
export { checkResultsPath, writeResults } from './write-results.js';

/**
 * Reads the items of a CSV, TSV, JSON or JSON Lines file, and returns them as plain JSON that `schema` accepts.
 * If any value is invalid or ambiguous, it throws a `UsageError` that lists the lines and columns.
 */
export async function readItems<Schema extends z.ZodType = z.ZodUnknown>(
  file: string,
  schema?: Schema,
  options: ItemOptions = {},
): Promise<z.input<Schema>[]> {
  const { loadItems } = await import('./load-items.js');
  return (await loadItems(file, schema, options)) as z.input<Schema>[];
}
