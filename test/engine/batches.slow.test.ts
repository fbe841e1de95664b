import { expect, test } from 'vitest';
import { batchHarness, collect, numberedItems } from '../support/batch-harness.js';
import { createGate, LONG_POLL } from '../support/waiting.js';

test('an item that waits for a person frees its slot, and cancelling the batch cancels every running item', async () => {
  const { opened, open } = createGate();
  const started: number[] = [];
  const run = ({ n }) => started.push(n) && n === 4 && opened;
  const { client, done } = await batchHarness({ run, tool: { approval: ({ n }) => n <= 2 } });
  const { id, wait, results } = await client.startBatch('job', numberedItems(6), { concurrency: 1 });

  await expect.poll(() => started, LONG_POLL).toEqual([3, 4]);
  const { waiting, progress } = await client.batchStatus(id);
  expect(waiting.map(({ call }) => call.split('#')[0])).toEqual([`${id}/1`, `${id}/2`]);
  expect(progress).toEqual({ running: 1, waiting: 2, msLeft: expect.any(Number) });
  await client.approve(waiting[0].call);
  await client.wait(`${id}/1`);

  await client.cancel(id);
  await expect(client.retry(id)).rejects.toThrow('still stopping');
  open();
  expect(await wait()).toMatchObject({ status: 'cancelled', items: { completed: 2, failed: 2, pending: 2 } });
  const statuses = (await collect(results())).map(({ status }) => status);
  expect(statuses).toEqual(['completed', 'cancelled', 'completed', 'cancelled', 'pending', 'pending']);
  expect(done).toEqual([3, 1, 4]);

  await client.retry(id);
  expect((await wait({ until: 'waiting' })).items).toMatchObject({ completed: 5, pending: 1 });
  await client.approve(`${id}/2`);
  expect((await wait()).status).toBe('completed');
  expect(done.toSorted()).toEqual([1, 2, 3, 4, 5, 6]);
});

test('an item keeps its earlier result if its retry is cancelled before it starts', async () => {
  let retried = false;
  const { opened, open } = createGate();
  const run = () => (retried ? opened : Promise.reject(new Error('The service is down.')));
  const { client } = await batchHarness({ run, tool: { effect: 'read', attempts: 1 } });
  const { id, wait, results } = await client.startBatch('job', numberedItems(2));
  await wait();
  const [, before] = await collect(results());
  expect(before).toMatchObject({ status: 'incomplete', output: { doubled: 4 } });

  retried = true;
  await client.retry(id, { concurrency: 1 });
  await client.cancel(id);
  open();
  expect(await wait()).toMatchObject({ status: 'cancelled', items: { pending: 0 } });
  expect((await collect(results()))[1]).toEqual(before);
});

test('a cost limit stops the batch, and a retry with a higher limit finishes it', async () => {
  const { client, done } = await batchHarness();
  const costPerItem = (await client.run('job', { n: 100 })).usage.costUsd;
  const maxCostUsd = 2.1 * costPerItem;
  const { id, wait } = await client.startBatch('job', numberedItems(6), { concurrency: 1, maxCostUsd });

  const stopped = await wait();
  expect(stopped).toMatchObject({ status: 'incomplete', error: expect.stringContaining('--max-cost') });
  expect(stopped.items.pending).toBeGreaterThan(0);
  expect(stopped.usage.costUsd).toBeGreaterThanOrEqual(maxCostUsd);
  expect(stopped.usage.costUsd).toBeLessThan(maxCostUsd + costPerItem);

  await expect(client.retry(id)).rejects.toThrow('higher --max-cost');
  await client.retry(id, { maxCostUsd: 100, concurrency: 5 });
  expect((await wait()).status).toBe('completed');
  expect(done.toSorted()).toEqual([1, 100, 2, 3, 4, 5, 6]);
});

test("terminating an item's workflow fails the item, and cancelling the batch's workflow cancels the batch", async () => {
  const { client } = await batchHarness({ tool: { approval: true } });
  const { workflow } = await client.temporal();
  const { id, wait } = await client.startBatch('job', numberedItems(2));
  await wait({ until: 'waiting' });

  await workflow.getHandle(`${id}/1`).terminate();
  await expect.poll(async () => (await client.status(`${id}/1`)).error, LONG_POLL).toMatch('terminated');
  await workflow.getHandle(id).cancel();
  expect(await wait()).toMatchObject({ status: 'cancelled', items: { failed: 2, pending: 0 } });

  // If the batch's workflow and an item's workflow are both terminated, the next wake signal fails the item.
  const adopted = await client.startBatch('job', numberedItems(1));
  await adopted.wait({ until: 'waiting' });
  await workflow.getHandle(adopted.id).terminate();
  await workflow.getHandle(`${adopted.id}/1`).terminate();
  await client.approve(`${adopted.id}/1`);
  expect((await adopted.wait({ until: 'waiting' })).failures).toMatchObject([
    { error: expect.stringContaining('terminated') },
  ]);
});

test('a terminated batch starts no more items, and a retry reattaches to the items that are still running', async () => {
  const { opened, open } = createGate();
  const started: number[] = [];
  const { client, done } = await batchHarness({ run: ({ n }) => started.push(n) && opened });
  const { id, wait } = await client.startBatch('job', numberedItems(3), { concurrency: 1 });
  await expect.poll(() => started, LONG_POLL).toEqual([1]);
  await (await client.temporal()).workflow.getHandle(id).terminate();

  // Starting the batch again is one of the ways in which a client notices the termination.
  await client.startBatch('job', numberedItems(3), { id });
  expect((await client.status(`${id}/2`)).error).toMatch(/^Not started.*terminated/);
  await client.retry(id);
  open();
  expect((await wait()).status).toBe('completed');
  expect(done).toEqual([1, 2, 3]);
});

test('100,000 items are stored unchanged, whatever text they contain, and are returned in order', async () => {
  const { client } = await batchHarness({ job: { input: undefined, prompt: '1' }, tool: { approval: true } });
  const items = numberedItems(100_000).map(({ n }) => ({ n, note: n === 7 ? 'a\0"\\{},\ud800' : '' }));
  const { id, wait, results } = await client.startBatch('job', items, { concurrency: 1 });
  await client.cancel(id);

  expect(await wait()).toMatchObject({ status: 'cancelled', items: { total: 100_000, completed: 0 } });
  expect(JSON.stringify((await collect(results())).map(({ input }) => input))).toBe(JSON.stringify(items));
});
