import type { Sql } from './journal.js';

const MAX_GROUP_BYTES = 16_000_000;

interface PendingItem<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Turns a statement for many items into a function of one item. Items that arrive while a statement is running share
 * the next statement, so many parallel calls cost only a few commits and a single call is not delayed.
 */
export function groupQueries<Item, Result>(
  statement: (sql: Sql, items: Item[]) => Promise<Result[]>,
  sizeOf: (item: Item) => number = () => 0,
): (sql: Sql, item: Item) => Promise<Result> {
  const queues = new WeakMap<Sql, PendingItem<Item, Result>[]>();

  async function drain(sql: Sql, queue: PendingItem<Item, Result>[]): Promise<void> {
    while (queue.length > 0) {
      let bytes = 0;
      const lastIndex = queue.findIndex(({ item }) => {
        bytes += sizeOf(item);
        return bytes > MAX_GROUP_BYTES;
      });
      const group = queue.splice(0, lastIndex === -1 ? queue.length : lastIndex + 1);
      try {
        const items = group.map(({ item }) => item);
        const results = await statement(sql, items);
        for (const [index, { resolve }] of group.entries()) resolve(results[index] as Result);
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    queues.delete(sql);
  }

  return (sql, item) =>
    new Promise((resolve, reject) => {
      const queue = queues.get(sql) ?? [];
      queue.push({ item, resolve, reject });
      if (!queues.has(sql)) setImmediate(drain, sql, queue);
      queues.set(sql, queue);
    });
}
