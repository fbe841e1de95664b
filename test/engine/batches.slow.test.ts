import { expect, test } from 'vitest';
import { all, batchHarness, numberedItems } from '../support/batch-harness.js';
import { createGate, LONG_POLL } from '../support/waiting.js';

test("terminating an item's workflow fails the item, and cancelling the batch's workflow cancels the batch", async () => {
  const { client } = await batchHarness({ tool: { approval: true } });
  const { workflow } = await client.temporal();
  const { id, wait } = await client.startBatch('job', numberedItems(2));
  await wait({ until: 'waiting' });

  await workflow.getHandle(`${id}/1`).terminate();
  await expect.poll(async () => (await client.status(`${id}/1`)).error, LONG_POLL).toMatch('terminated');
  await workflow.getHandle(id).cancel();
  expect(await wait()).toMatchObject({ status: 'cancelled', items: { failed: 2, pending: 0 } });

  // A terminated child of an earlier execution fails its item too, as soon as something tries to wake it.
  const adopted = await client.startBatch('job', numberedItems(1));
  await adopted.wait({ until: 'waiting' });
  await workflow.getHandle(adopted.id).terminate();
  await workflow.getHandle(`${adopted.id}/1`).terminate();
  await client.approve(`${adopted.id}/1`);
  expect((await adopted.wait({ until: 'waiting' })).failures).toMatchObject([
    { error: expect.stringContaining('terminated') },
  ]);
});

test('a terminated batch starts no more items, and a retry adopts the items that are still running', async () => {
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
  expect(JSON.stringify((await all(results())).map(({ input }) => input))).toBe(JSON.stringify(items));
});
