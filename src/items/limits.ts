import { MOST_ITEMS } from '../definitions/batch.js';
import { UsageError } from '../definitions/errors.js';
import { figure } from '../definitions/wording.js';

export const MOST_FILE_BYTES = 250_000_000;

export function checkCount(file: string, items: number): void {
  if (items <= MOST_ITEMS) return;
  throw new UsageError(`${file} has more than ${figure(MOST_ITEMS)} items. Split it into several batches.`);
}
