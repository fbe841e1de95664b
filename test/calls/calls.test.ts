import { ToolError, toolContent } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith } from '../support/harness.js';
import { sharedHarness } from '../support/shared-harness.js';
import { double, gather, lastMessageSent, toolWith } from '../support/tools.js';

const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'aW1hZ2U=' } };
const document = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'cGRm' } };
const scan = toolWith({ name: 'scan', callers: 'both', run: () => toolContent([image, document]) });

/** Each attempt at the `flaky` job's tool, as `n.attempt`. */
const attempts: string[] = [];
function runFlaky({ n }, { attempt }) {
  attempts.push(`${n}.${attempt}`);
  if (n === 0) throw new ToolError('No such number.');
  if (n === 1 || attempt === 1) throw new Error('password=secret');
  return n * 2;
}

/** The inputs of each call of `runBulk`. */
const chunks: number[][] = [];
function runBulk(inputs, { attempt }) {
  chunks.push(inputs.map(({ n }) => n));
  return inputs.map(({ n }) => {
    if (n === 3) return new ToolError('Not three.');
    return n === 7 && attempt === 1 ? new Error('Later.') : n * 2;
  });
}

const inputWithDefault = z.object({ n: z.number().default(7) });
const jobs = [
  jobWith({
    tools: [
      double,
      scan,
      toolWith({ name: 'sized', callers: 'both', run: ({ n }) => 'x'.repeat(n) }),
      toolWith({ name: 'typed', output: z.string() }),
    ],
  }),
  jobWith({ name: 'flaky', tools: [toolWith({ run: runFlaky, attempts: 2 })] }),
  jobWith({
    name: 'bulk',
    tools: [
      toolWith({ run: undefined, runBulk, bulkSize: 4 }),
      toolWith({ name: 'short', run: undefined, runBulk: () => [], attempts: 1 }),
    ],
  }),
  jobWith({
    name: 'defaults',
    input: inputWithDefault,
    prompt: ({ n }, { asOf }) => [{ type: 'text', text: `${n} ${asOf.toISOString()}` }],
    tools: [
      toolWith({ input: inputWithDefault, run: ({ n }, { runId, asOf }) => `${n} ${asOf.toISOString()} ${runId}` }),
    ],
  }),
];
const harness = sharedHarness({ jobs }, { keepBodies: true });

test('direct calls and calls from code are answered, even in the same response, and cells share a container', async () => {
  const model = [
    { calls: [{ name: 'double', input: { n: 1 } }] },
    { text: 'First a cell.', code: `kept = await double({'n': 2})` },
    { calls: [{ name: 'double', input: { n: 3 } }], code: `print(kept, await double({'n': 4}))` },
    { text: ({ stdout }) => `Found ${stdout.trim()}.` },
  ];
  const { client, api, sql } = harness.withModel(model);
  const { containersMade, cellsRun } = api.stats;

  const run = await client.run('job');

  expect(run).toMatchObject({ status: 'completed', text: 'Found 4 8.', error: null, rounds: 4, calls: { total: 4 } });
  const selectCalls = 'select direct, result from durable_ptc.calls where run_id = $1 order by result::text';
  expect(await sql(selectCalls, [run.id])).toEqual([
    { direct: true, result: '2' },
    { direct: false, result: '4' },
    { direct: true, result: '6' },
    { direct: false, result: '8' },
  ]);
  expect(api.stats).toMatchObject({ containersMade: containersMade + 1, cellsRun: cellsRun + 2 });
});

test('images and documents reach Claude from a direct call, but a call from code gets an error', async () => {
  const model = [{ calls: [{ name: 'scan', input: { n: 1 } }] }];
  const { client, api } = harness.withModel(model);

  expect(await client.run('job')).toMatchObject({ status: 'completed' });
  expect(lastMessageSent(api)).toMatchObject([{ type: 'tool_result', content: [image, document] }]);

  api.configure({ model: [{ code: `print(await scan({'n': 1}))` }] });
  expect(await client.run('job')).toMatchObject({
    status: 'incomplete',
    text: expect.stringMatching(/^Error: scan returned an image or a document.* Call it directly/),
  });
});

test('an invalid call or result fails only that call, and the error says what to change', async () => {
  const { client, api } = harness;
  const oneFailedCall = { status: 'incomplete', calls: { failed: 1 } };

  for (const [call, error] of [
    [`double({'n': 'one'})`, /does not fit its schema. n: .*expected number/],
    [`double({'n': 1, 'pad': 'x' * 8_000_000})`, /over the limit of 8 MB. Send it in parts/],
    [`double({'n': 1, 'deep': eval('[' * 101 + ']' * 101)})`, /nested over 100 levels deep/],
    [`sized({'n': 16_000_001})`, /over the limit of 16 MB. Ask for less/],
    [`typed({'n': 1})`, /does not fit its output schema/],
  ]) {
    api.configure({ model: [{ code: `print(await ${call}, await double({'n': 21}))` }] });
    const run = await client.run('job');
    expect(run).toMatchObject({ ...oneFailedCall, text: expect.stringMatching(/^Error: .* 42\n$/) });
    expect(run.text).toMatch(error);
  }

  for (const [name, n, error] of [
    ['double', 'one', /does not fit its schema/],
    ['double', 2 ** 53, /integer past 2\^53.* Send it as text/],
    ['triple', 1, /no tool named triple/],
    ['constructor', 1, /no tool named constructor/],
    ['sized', 200_001, /over the limit of 0.2 MB.* call it from code/],
  ]) {
    api.configure({ model: [{ calls: [{ name, input: { n } }] }] });
    expect(await client.run('job')).toMatchObject(oneFailedCall);
    expect(lastMessageSent(api)).toMatchObject([{ is_error: true, content: expect.stringMatching(error) }]);
  }
});

test('a refused call does not count as failed if a later cell calls the tool correctly', async () => {
  const model = [{ code: `await double({'n': 'one'})` }, { code: `await double({'n': 1})` }];
  const { client } = harness.withModel(model);
  expect(await client.run('job')).toMatchObject({ status: 'completed', calls: { total: 2, failed: 0 } });
});

test("a read that throws is retried, and Claude sees an error's text only if it is a ToolError", async () => {
  const model = [{ code: `${gather(3)}\nprint(*results, sep='\\n')` }];
  const { client } = harness.withModel(model);

  const run = await client.run('flaky');

  expect(run.text).toMatch(/^Error: No such number.\nError: double threw an exception. Reference: flaky-\w+#\d\n4\n$/);
  expect(run).toMatchObject({
    status: 'incomplete',
    calls: { total: 3, failed: 1, declined: 1 },
    failures: [{ tool: 'double', error: 'password=secret' }],
  });
  expect(attempts.sort()).toEqual(['0.1', '1.1', '1.2', '2.1', '2.2']);
});

test('a bulk tool gets its calls in chunks, and each call gets its own output or error', async () => {
  const model = [{ code: `${gather(10)}\nprint(*results)` }];
  const { client, api } = harness.withModel(model);

  expect(await client.run('bulk')).toMatchObject({
    status: 'completed',
    text: '0 2 4 Error: Not three. 8 10 12 14 16 18\n',
  });
  expect(chunks.map(({ length }) => length).sort()).toEqual([1, 2, 4, 4]);
  expect(chunks).toContainEqual([7]);

  api.configure({ model: [{ code: `await short({'n': 1})` }] });
  expect(await client.run('bulk')).toMatchObject({
    status: 'incomplete',
    failures: [{ error: expect.stringMatching(/one output for each of its 1 inputs/) }],
  });
});

test("a prompt and a tool receive parsed input and the run's asOf", async () => {
  const asOf = new Date('2020-02-29T12:00:00Z');
  const model = [{ code: 'print(await double({}))' }, { text: ({ prompt, stdout }) => `${prompt} ${stdout}` }];
  const { client } = harness.withModel(model);

  const { id, text } = await client.run('defaults', {}, { asOf });

  expect(text).toBe(`7 2020-02-29T12:00:00.000Z 7 2020-02-29T12:00:00.000Z ${id}\n`);
});
