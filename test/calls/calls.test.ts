import { ToolError, toolContent } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { double, gather, lastSent, toolWith } from '../support/tools.js';

const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'aW1hZ2U=' } };
const document = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'cGRm' } };
const scan = toolWith({ name: 'scan', callers: 'both', run: () => toolContent([image, document]) });

test('direct and programmatic calls are answered, also in one response, and cells share a container', async () => {
  const model = [
    { calls: [{ name: 'double', input: { n: 1 } }] },
    { text: 'First a cell.', code: `kept = await double({'n': 2})` },
    { calls: [{ name: 'double', input: { n: 3 } }], code: `print(kept, await double({'n': 4}))` },
    { text: ({ stdout }) => `Found ${stdout.trim()}.` },
  ];
  const { client, api, sql } = await testHarness({ jobs: [jobWith({ tools: [double] })] }, { model });

  const run = await client.run('job');

  expect(run).toMatchObject({ status: 'completed', text: 'Found 4 8.', error: null, rounds: 4, calls: { total: 4 } });
  expect(await sql('select direct, result from durable_ptc.calls order by result::text')).toEqual([
    { direct: true, result: '2' },
    { direct: false, result: '4' },
    { direct: true, result: '6' },
    { direct: false, result: '8' },
  ]);
  expect(api.stats).toMatchObject({ containersMade: 1, cellsRun: 2 });
});

test('images and documents reach Claude from a direct call, and are refused to code', async () => {
  const model = [{ calls: [{ name: 'scan', input: { n: 1 } }] }];
  const { client, api } = await testHarness({ jobs: [jobWith({ tools: [scan] })] }, { model, keepBodies: true });

  expect(await client.run('job')).toMatchObject({ status: 'completed' });
  expect(lastSent(api)).toMatchObject([{ type: 'tool_result', content: [image, document] }]);

  api.configure({ model: [{ code: `print(await scan({'n': 1}))` }] });
  expect(await client.run('job')).toMatchObject({
    status: 'incomplete',
    text: expect.stringMatching(/^Error: scan returned an image or a document.* Call it directly/),
  });
});

test('a bad call is an error for that call alone, and says what to change', async () => {
  const tools = [
    double,
    toolWith({ name: 'sized', callers: 'both', run: ({ n }) => 'x'.repeat(n) }),
    toolWith({ name: 'typed', output: z.string() }),
  ];
  const { client, api } = await testHarness({ jobs: [jobWith({ tools })] }, { model: [], keepBodies: true });
  const failed = { status: 'incomplete', calls: { failed: 1 } };

  for (const [call, error] of [
    [`double({'n': 'one'})`, /does not fit its schema. n: .*expected number/],
    [`double({'n': 1, 'pad': 'x' * 8_000_000})`, /over the limit of 8 MB. Send it in parts/],
    [`double({'n': 1, 'deep': eval('[' * 101 + ']' * 101)})`, /nested over 100 levels deep/],
    [`sized({'n': 16_000_001})`, /over the limit of 16 MB. Ask for less/],
    [`typed({'n': 1})`, /does not fit its output schema/],
  ]) {
    api.configure({ model: [{ code: `print(await ${call}, await double({'n': 21}))` }] });
    const run = await client.run('job');
    expect(run).toMatchObject({ ...failed, text: expect.stringMatching(/^Error: .* 42\n$/) });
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
    expect(await client.run('job')).toMatchObject(failed);
    expect(lastSent(api)).toMatchObject([{ is_error: true, content: expect.stringMatching(error) }]);
  }
});

test('a refused call is made good by a later cell that gets it right', async () => {
  const model = [{ code: `await double({'n': 'one'})` }, { code: `await double({'n': 1})` }];
  const { client } = await testHarness({ jobs: [jobWith({ tools: [double] })] }, { model });
  expect(await client.run('job')).toMatchObject({ status: 'completed', calls: { total: 2, failed: 0 } });
});

test("a read is tried again, and only a ToolError's text reaches Claude", async () => {
  const attempts: string[] = [];
  const run = ({ n }, { attempt }) => {
    attempts.push(`${n}.${attempt}`);
    if (n === 0) throw new ToolError('No such number.');
    if (n === 1 || attempt === 1) throw new Error('password=secret');
    return n * 2;
  };
  const model = [{ code: `${gather(3)}\nprint(*results, sep='\\n')` }];
  const { client } = await testHarness({ jobs: [jobWith({ tools: [toolWith({ run, attempts: 2 })] })] }, { model });

  const ended = await client.run('job');

  expect(ended.text).toMatch(/^Error: No such number.\nError: double threw an exception. Reference: job-\w+#\d\n4\n$/);
  expect(ended).toMatchObject({
    status: 'incomplete',
    calls: { total: 3, failed: 1, declined: 1 },
    failures: [{ tool: 'double', error: 'password=secret' }],
  });
  expect(attempts.sort()).toEqual(['0.1', '1.1', '1.2', '2.1', '2.2']);
});

test('a bulk tool gets its calls in chunks, and each call gets its own output or error', async () => {
  const chunks: number[][] = [];
  const runBulk = (inputs, { attempt }) => {
    chunks.push(inputs.map(({ n }) => n));
    return inputs.map(({ n }) => {
      if (n === 3) return new ToolError('Not three.');
      return n === 7 && attempt === 1 ? new Error('Later.') : n * 2;
    });
  };
  const tools = [
    toolWith({ run: undefined, runBulk, bulkSize: 4 }),
    toolWith({ name: 'short', run: undefined, runBulk: () => [], attempts: 1 }),
  ];
  const model = [{ code: `${gather(10)}\nprint(*results)` }];
  const { client, api } = await testHarness({ jobs: [jobWith({ tools })] }, { model });

  expect(await client.run('job')).toMatchObject({
    status: 'completed',
    text: '0 2 4 Error: Not three. 8 10 12 14 16 18\n',
  });
  expect(chunks.map(({ length }) => length).sort()).toEqual([1, 2, 4, 4]);
  expect(chunks).toContainEqual([7]);

  api.configure({ model: [{ code: `await short({'n': 1})` }] });
  expect(await client.run('job')).toMatchObject({
    status: 'incomplete',
    failures: [{ error: expect.stringMatching(/one output for each of its 1 inputs/) }],
  });
});

test('a prompt and a tool get parsed input, and the time of the run', async () => {
  const asOf = new Date('2020-02-29T12:00:00Z');
  const input = z.object({ n: z.number().default(7) });
  const job = jobWith({
    input,
    prompt: ({ n }, context) => [{ type: 'text', text: `${n} ${context.asOf.toISOString()}` }],
    tools: [toolWith({ input, run: ({ n }, { runId, asOf }) => `${n} ${asOf.toISOString()} ${runId}` })],
  });
  const model = [{ code: 'print(await double({}))' }, { text: ({ prompt, stdout }) => `${prompt} ${stdout}` }];
  const { client } = await testHarness({ jobs: [job] }, { model });

  const { id, text } = await client.run('job', {}, { asOf });

  expect(text).toBe(`7 2020-02-29T12:00:00.000Z 7 2020-02-29T12:00:00.000Z ${id}\n`);
});
