import type { Sql } from './journal.js';

const MOST_WEIGHT = 16_000_000;

interface Waiter<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Turns a statement for many items into a function of one. Items that arrive while a statement is in flight
 * share the next one, so a fan-out pays for a few commits and a lone call waits for none.
 */
export function grouped<Item, Result>(
  statement: (sql: Sql, items: Item[]) => Promise<Result[]>,
  weigh: (item: Item) => number = () => 0,
): (sql: Sql, item: Item) => Promise<Result> {
  const queues = new WeakMap<Sql, Waiter<Item, Result>[]>();

  async function drain(sql: Sql, queue: Waiter<Item, Result>[]): Promise<void> {
    while (queue.length > 0) {
      let weight = 0;
      const full = queue.findIndex(({ item }) => {
        weight += weigh(item);
        return weight > MOST_WEIGHT;
      });
      const group = queue.splice(0, full === -1 ? queue.length : full + 1);
      try {
        const results = await statement(
          sql,
          group.map(({ item }) => item),
        );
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
      if (queue.push({ item, resolve, reject }) > 1 || queues.has(sql)) return;
      queues.set(sql, queue);
      setImmediate(drain, sql, queue);
    });
}
