import { UsageError } from '../base/errors.js';
import { formatNumber } from '../base/wording.js';
import { MAX_ITEMS } from '../definitions/batch.js';

export const MOST_FILE_BYTES = 250_000_000;

export function checkCount(file: string, items: number): void {
  if (items <= MAX_ITEMS) return;
  throw new UsageError(`${file} has more than ${formatNumber(MAX_ITEMS)} items. Split it into several batches.`);
}
