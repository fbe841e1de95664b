import { defineTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { LONG_POLL } from '../support/cli.js';
import { jobWith, testHarness } from '../support/harness.js';
import { stageWithClient } from '../support/own-client.js';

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
const cell = (n) => ({ code: `await pay({'n': ${n}})` });

const eventsOf = (sse) => [...sse.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
const sseOf = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');

/** A client whose responses pass through `edit`, which may return the body to send in their place. */
const tapped = (api, edit) =>
  api.client({
    async fetch(url, init) {
      const response = await fetch(url, init);
      const events = eventsOf(await response.text());
      return new Response(edit(events) ?? sseOf(events), response);
    },
  });

test("a run's tokens and dollars are the sum of what the API billed, cache and web searches included", async () => {
  const bills: any[] = [];
  const { client } = await stageWithClient({ model: [{ code: 'await look({})\nawait look({})' }, cell(1)] }, (api) => ({
    jobs: [jobWith({ tools: [look, pay] })],
    anthropic: tapped(api, (events) => {
      const usage = events.find(({ type }) => type === 'message_delta')?.usage;
      if (!usage) return;
      usage.input_tokens += 7;
      usage.server_tool_use = { web_search_requests: 2 };
      bills.push(usage);
    }),
  }));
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

test('an abandoned attempt is charged while it streams, with the output that had arrived', async () => {
  let cut: (() => void) | undefined;
  let first: any;
  let second: any;
  const { client } = await stageWithClient({ model: [{ text: 'word'.repeat(1000) }] }, (api) => ({
    jobs: [jobWith({})],
    anthropic: tapped(api, (events) => {
      if (first) {
        second = events.find(({ type }) => type === 'message_delta').usage;
        return undefined;
      }
      first = events[0].message.usage;
      return new ReadableStream({
        start(stream) {
          stream.enqueue(Buffer.from(sseOf(events.slice(0, -2))));
          cut = () => stream.error(new Error('The connection was dropped.'));
        },
      });
    }),
  }));
  const run = await client.start('job');

  // A worker that died now would have left this much in the journal.
  await expect.poll(async () => (await client.status(run.id)).usage.outputTokens, LONG_POLL).toBe(1001);
  cut?.();
  const { status, rounds, usage } = await run.wait();
  expect({ status, rounds }).toEqual({ status: 'completed', rounds: 1 });
  expect(usage).toMatchObject({
    outputTokens: 1001 + second.output_tokens,
    cacheWriteTokens: first.cache_creation_input_tokens + second.cache_creation_input_tokens,
    cacheReadTokens: second.cache_read_input_tokens,
  });
});

test.each(['hosted', 'local'])(
  'limits.costUsd stops sampling after the round that passes it, and once it is raised a retry goes on (%s)',
  async (execution) => {
    paid.length = 0;
    const job: any = jobWith({ execution, tools: [pay], limits: { costUsd: 1 } });
    const prices = { 'claude-opus-5-5': { input: 0, output: 1e6 } };
    const { client, api } = await testHarness(
      { jobs: [job], prices },
      { model: [cell(1), cell(2), { text: 'Paid.' }] },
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

test("the default limit is $50, and gives way only where a model's price is unknown", async () => {
  const unknown: any = jobWith({ name: 'unknown', model: 'claude-next', tools: [look] });
  const jobs = [jobWith({ name: 'dear', tools: [look] }), unknown];
  const prices: any = { 'claude-opus-5-5': { input: 0, output: 50e6 } };
  const { client, api, sql } = await testHarness({ jobs, prices }, { model: [{ code: 'await look({})' }] });

  expect((await client.run('dear')).error).toMatch('reached its cost limit of $50.');
  const run = await client.run('unknown');
  expect(run).toMatchObject({ status: 'completed', usage: { costUsd: null } });
  expect(run.usage.outputTokens).toBeGreaterThan(0);

  // A price that comes later cannot say what was spent before it.
  api.inject({ status: 401, when: ({ continuation }) => continuation });
  const { id } = await client.run('unknown');
  unknown.limits = { costUsd: 5 };
  await expect(client.start('unknown')).rejects.toThrow(
    'The price of claude-next is unknown, so a dollar limit cannot',
  );
  expect(await sql('select from durable_ptc.runs')).toHaveLength(3);
  prices['claude-next'] = { input: 1, output: 1 };
  await client.retry(id);
  expect((await client.wait(id)).error).toMatch('limits.costUsd cannot be kept');
});
