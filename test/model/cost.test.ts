import { defineTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { LONG_POLL } from '../support/waiting.js';

const paid: number[] = [];
const pay = defineTool({
  name: 'pay',
  description: 'Pays.',
  input: z.object({ n: z.number() }),
  effect: 'once',
  key: ({ n }, { runId }) => `${runId} ${n}`,
  run: ({ n }) => paid.push(n),
});
const look = defineTool({ name: 'look', description: 'Looks.', input: z.object({}), effect: 'read', run: () => 1 });
const payCell = (n) => ({ code: `await pay({'n': ${n}})` });

const parseSse = (sse) => [...sse.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
const formatSse = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');

/** Returns a client that passes each response's events to `edit`, which may change them or return a new body. */
const interceptingClient = (api, edit) =>
  api.client({
    async fetch(url, init) {
      const response = await fetch(url, init);
      const events = parseSse(await response.text());
      return new Response(edit(events) ?? formatSse(events), response);
    },
  });

test("a run's tokens and dollars are the sum of what the API billed, cache and web searches included", async () => {
  const bills: any[] = [];
  const model = [{ code: 'await look({})\nawait look({})' }, payCell(1)];
  const anthropic = (api) =>
    interceptingClient(api, (events) => {
      const usage = events.find(({ type }) => type === 'message_delta')?.usage;
      if (!usage) return;
      usage.input_tokens += 7;
      usage.server_tool_use = { web_search_requests: 2 };
      bills.push(usage);
    });
  const { client } = await testHarness({ jobs: [jobWith({ tools: [look, pay] })] }, { model, anthropic });
  const { status, usage } = await client.run('job');

  const sum = (field) => bills.reduce((total, bill) => total + bill[field], 0);
  const [input, output] = [sum('input_tokens'), sum('output_tokens')];
  const [read, written] = [sum('cache_read_input_tokens'), sum('cache_creation_input_tokens')];
  expect(status).toBe('completed');
  expect(Math.min(input, output, read, written)).toBeGreaterThan(0);
  expect(usage).toEqual({
    inputTokens: input,
    outputTokens: output,
    cacheReadTokens: read,
    cacheWriteTokens: written,
    costUsd: expect.closeTo((4 * input + 20 * output + 0.2 * read + 5 * written) / 1e6 + bills.length * 0.02, 7),
  });
});

test('usage is recorded while a response streams, so the output of an interrupted attempt is counted', async () => {
  let dropConnection: (() => void) | undefined;
  let firstUsage: any;
  let secondUsage: any;
  const model = [{ text: 'word'.repeat(1000) }];
  const anthropic = (api) =>
    interceptingClient(api, (events) => {
      if (firstUsage) {
        secondUsage = events.find(({ type }) => type === 'message_delta').usage;
        return undefined;
      }
      firstUsage = events[0].message.usage;
      return new ReadableStream({
        start(stream) {
          stream.enqueue(Buffer.from(formatSse(events.slice(0, -2))));
          dropConnection = () => stream.error(new Error('The connection was dropped.'));
        },
      });
    });
  const { client } = await testHarness({ jobs: [jobWith({})] }, { model, anthropic });
  const run = await client.start('job');

  // The usage is in the journal already, so it would survive if the worker died now.
  await expect.poll(async () => (await client.status(run.id)).usage.outputTokens, LONG_POLL).toBe(1001);
  dropConnection?.();
  const { status, rounds, usage } = await run.wait();
  expect({ status, rounds }).toEqual({ status: 'completed', rounds: 1 });
  expect(usage).toMatchObject({
    outputTokens: 1001 + secondUsage.output_tokens,
    cacheWriteTokens: firstUsage.cache_creation_input_tokens + secondUsage.cache_creation_input_tokens,
    cacheReadTokens: secondUsage.cache_read_input_tokens,
  });
});

test.each(['hosted', 'local'])(
  'limits.costUsd stops a run after the round that exceeds it, and a retry continues once it is raised (%s)',
  async (execution) => {
    paid.length = 0;
    const job: any = jobWith({ execution, tools: [pay], limits: { costUsd: 1 } });
    const prices = { 'claude-opus-5-5': { input: 0, output: 1e6 } };
    const { client, api } = await testHarness(
      { jobs: [job], prices },
      { model: [payCell(1), payCell(2), { text: 'Paid.' }] },
    );

    const stopped = await client.run('job');
    expect(stopped.status).toBe('failed');
    expect(stopped.error).toBe('The run reached its cost limit of $1. To go on, raise limits.costUsd and retry.');
    expect(stopped.usage.costUsd).toBe(stopped.usage.outputTokens);
    await client.retry(stopped.id);
    expect(await client.wait(stopped.id)).toMatchObject({ status: 'failed', usage: stopped.usage });
    expect(api.requests).toHaveLength(1);

    job.limits.costUsd = 10_000;
    await api.killContainers();
    await client.retry(stopped.id);
    const finished = await client.wait(stopped.id);
    expect(finished).toMatchObject({ status: 'completed', text: 'Paid.' });
    expect(finished.usage.costUsd).toBeGreaterThan(Number(stopped.usage.costUsd));
    expect(paid).toEqual([1, 2]);
  },
);

test("the default limit is $50, and is waived only when the model's price is unknown", async () => {
  const unknown: any = jobWith({ name: 'unknown', model: 'claude-next', tools: [look] });
  const jobs = [jobWith({ name: 'expensive', tools: [look] }), unknown];
  const prices: any = { 'claude-opus-5-5': { input: 0, output: 50e6 } };
  const { client, api, sql } = await testHarness({ jobs, prices }, { model: [{ code: 'await look({})' }] });

  expect((await client.run('expensive')).error).toMatch('reached its cost limit of $50.');
  const run = await client.run('unknown');
  expect(run).toMatchObject({ status: 'completed', usage: { costUsd: null } });
  expect(run.usage.outputTokens).toBeGreaterThan(0);

  // Adding a price later does not help a run whose earlier rounds have an unknown cost.
  api.inject({ status: 401, when: ({ continuation }) => continuation });
  const { id } = await client.run('unknown');
  unknown.limits = { costUsd: 5 };
  await expect(client.start('unknown')).rejects.toThrow(
    'The price of claude-next is unknown, so a dollar limit cannot',
  );
  expect(await sql('select from durable_ptc.runs')).toHaveLength(3);
  prices['claude-next'] = { input: 1, output: 1 };
  await client.retry(id);
  expect((await client.wait(id)).error).toMatch('limits.costUsd cannot be enforced');
});
