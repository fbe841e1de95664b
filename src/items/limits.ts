import { MOST_ITEMS } from '../definitions/batch.js';
import { UsageError } from '../definitions/errors.js';

export const MOST_FILE_BYTES = 250_000_000;

export function checkCount(file: string, items: number): void {
  if (items <= MOST_ITEMS) return;
  throw new UsageError(
    `${file} has more than ${MOST_ITEMS.toLocaleString('en')} items. Split it into several batches.`,
  );
}
