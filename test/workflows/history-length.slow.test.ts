import { defineTool, z } from 'durable-ptc';
import { expect, test } from 'vitest';
import { jobWith, testHarness } from '../support/harness.js';

test('a pause of many writes continues as new at the history limit, and does each write once', async () => {
  const paid = [];
  const pay = defineTool({
    name: 'pay',
    description: 'Pays an invoice.',
    input: z.object({ n: z.number() }),
    effect: 'once',
    concurrency: 20,
    key: ({ n }) => String(n),
    run: ({ n }) => paid.push(n),
  });
  const code = "import asyncio\nawait asyncio.gather(*[pay({'n': n}) for n in range(500)])";
  const { client } = await testHarness({ jobs: [jobWith({ tools: [pay] })] }, { model: [{ code }] });

  const { id, status } = await client.run('job');
  expect(status).toBe('completed');
  expect(paid.toSorted((a, b) => a - b)).toEqual([...Array(500).keys()]);

  const { workflow } = await client.temporal();
  const lengths = [];
  let runId;
  do {
    const { events } = await workflow.getHandle(id, runId).fetchHistory();
    lengths.push(events.length);
    runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  } while (runId);
  expect(lengths.length).toBeGreaterThan(1);
  // The limit is 1,000 events, and the calls that are in flight by then still add theirs.
  expect(Math.max(...lengths)).toBeLessThan(1300);
});
