import { UsageError } from '../definitions/errors.js';
import type { Sql } from '../journal/journal.js';
import { readOrder, type StoredOrder } from '../journal/runs.js';

/** What the run was asked to do. */
export async function orderOf(sql: Sql, id: string): Promise<StoredOrder> {
  const order = await readOrder(sql, id);
  if (!order) throw new UsageError(`The journal has no run "${id}".`);
  return order;
}
