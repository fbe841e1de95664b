import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { diceGame, NO_RECORDINGS, replayRecording } from '../support/recording.js';
import { sharedHarness } from '../support/shared-harness.js';
import { double, toolWith } from '../support/tools.js';

const twoCalls = { code: `print(await double({'n': 1}), await double({'n': 2}))` };
const completedWithAnswer = { status: 'completed', text: '2 4\n', recoveries: 0 };

let countedCalls = 0;
const params = { max_tokens: 999, tool_choice: { type: 'any' }, metadata: { user_id: 'audit' } };
const harness = sharedHarness(
  {
    jobs: [
      jobWith({ tools: [double] }),
      jobWith({ name: 'unthreaded', tools: [double], threads: false }),
      jobWith({ name: 'two-turns', tools: [double], limits: { turns: 2 } }),
      jobWith({ name: 'counted', tools: [toolWith({ run: () => countedCalls++ })] }),
      jobWith({ name: 'with-output', output: z.object({ total: z.number(), currency: z.string().default('GBP') }) }),
      jobWith({ name: 'with-params', tools: [double], system: 'Be exact.', params }),
    ],
  },
  { keepBodies: true },
);

test('thinking and unknown blocks go back to the API unchanged', async () => {
  const blocks = [
    { type: 'redacted_thinking', data: 'opaque' },
    { type: 'hologram', z: { b: [1, null], a: 'NUL \0, half \ud800' }, a: 1 },
  ];
  const model = [{ thinking: 'Let me see…', blocks, ...twoCalls }];
  const { client, api } = harness.withModel(model);

  expect(await client.run('unthreaded')).toMatchObject(completedWithAnswer);

  // The emulator refuses a thinking block whose text or signature has changed.
  const [thinking, ...rest] = api.requests.at(-1).body.messages[1].content;
  expect(thinking).toEqual({ type: 'thinking', thinking: 'Let me see…', signature: expect.any(String) });
  expect(JSON.stringify(rest.slice(0, 2))).toBe(JSON.stringify(blocks));
});

test('every stop reason ends the run with a clear status, and calls in an interrupted response are not run', async () => {
  const { client, api } = harness;
  const calls = [{ name: 'double', input: { n: 1 } }];

  for (const [turn, error] of [
    [{ stopReason: 'end_turn' }, null],
    [{ stopReason: 'stop_sequence' }, null],
    [{ stopReason: 'tool_use' }, /stopped for a tool call, but made none/],
    [{ stopReason: 'refusal' }, /declined the job/],
    [{ stopReason: 'max_tokens', calls }, /Raise params.max_tokens/],
    [{ stopReason: 'model_context_window_exceeded' }, /outgrown the model's context/],
    [{ stopReason: 'schema_enforcement_failed', calls }, /schema_enforcement_failed.* not run/],
    [{ stopReason: 'solar_flare', calls }, /solar_flare/],
  ]) {
    api.configure({ model: [{ text: 'So far.', ...turn }] });
    expect(await client.run('counted')).toMatchObject({
      status: error ? 'failed' : 'completed',
      text: 'So far.',
      error: error && expect.stringMatching(error),
    });
  }
  expect(countedCalls).toBe(0);
});

test('a pause_turn response is continued, with or without a thread, up to the limit on turns', async () => {
  const model = [{ text: 'Wait.', stopReason: 'pause_turn' }, twoCalls];
  const { client, api, newRequests } = harness.withModel(model);

  expect(await client.run('job')).toMatchObject(completedWithAnswer);
  expect(newRequests().map(({ thread }) => thread)).toEqual(['create', 'continue', 'continue', 'continue']);
  expect(await client.run('unthreaded')).toMatchObject(completedWithAnswer);

  api.configure({ model: () => model[0] });
  expect(await client.run('two-turns')).toMatchObject({
    status: 'failed',
    rounds: 2,
    error: expect.stringMatching(/limits.turns/),
  });
});

test("a cell's error is shown to Claude, and the run continues", async () => {
  const model = [
    { code: 'pass', cellError: 'execution_time_exceeded' },
    { code: '1 / 0' },
    { code: 'pass' },
    { text: ({ cells }) => `${cells[0].error} ${cells[1].stderr}` },
  ];
  const { client } = harness.withModel(model);
  expect((await client.run('job')).text).toMatch(/^execution_time_exceeded .*ZeroDivisionError/s);
});

test('the last valid submit_result is the output, and Claude is reminded once if it submits none', async () => {
  const submit = (total) => `await submit_result({'total': ${total}})`;
  const direct = { calls: [{ name: 'submit_result', input: { total: 3 } }] };
  const completed = (total) => ({ status: 'completed', output: { total, currency: 'GBP' } });
  const runWith = (...model) => harness.withModel(model).client.run('with-output');

  expect(await runWith({ code: `${submit(1)}\n${submit(2)}` })).toMatchObject(completed(2));
  expect(await runWith({ code: submit(1) }, direct)).toMatchObject(completed(3));
  expect(await runWith({ code: `${submit('"one"')}\n${submit(1)}` })).toMatchObject(completed(1));
  expect(await runWith({ code: `${submit(1)}\n${submit('"two"')}` })).toMatchObject({
    status: 'incomplete',
    output: { total: 1 },
  });
  expect(await runWith({ text: 'It is 3.' }, direct, { text: ({ lastUserText }) => lastUserText })).toMatchObject({
    ...completed(3),
    text: expect.stringMatching(/Call submit_result/),
  });
  expect(await runWith({ text: 'It is 3.' }, { text: 'As I said.' })).toMatchObject({
    status: 'failed',
    rounds: 2,
    output: null,
    error: expect.stringMatching(/submit_result, even after a reminder/),
  });
});

test("requests carry the job's parameters and are cached, and a thread sends only what is new", async () => {
  const { client, newRequests } = harness.withModel([twoCalls]);

  const { usage } = await client.run('with-params');

  const [first, , last] = newRequests().map(({ body }) => body);
  const commonFields = {
    max_tokens: 999,
    metadata: params.metadata,
    stream: true,
    cache_control: { type: 'ephemeral' },
  };
  expect(first).toMatchObject({ ...commonFields, ...params, system: 'Be exact.', thread: { type: 'create' } });
  expect(last).toMatchObject({
    ...commonFields,
    thread: { type: 'continue' },
    messages: [{ content: [{ content: '4' }] }],
  });
  for (const field of ['system', 'tools', 'tool_choice']) expect(last).not.toHaveProperty(field);
  for (const field of ['cacheWriteTokens', 'cacheReadTokens', 'costUsd']) expect(usage[field]).toBeGreaterThan(0);
});

test('the worker completes the recorded dice game', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const { file, rolls, responses } = diceGame();
  const recording = await replayRecording(file);
  onTestFinished(() => recording.close());
  const remainingRolls = [...rolls];
  const rollDie = toolWith({
    name: 'rollDie',
    input: z.object({ player: z.string() }),
    run: () => remainingRolls.shift(),
  });
  const jobs = [jobWith({ tools: [rollDie], threads: false })];
  const { client } = await testHarness({ jobs }, { model: [], anthropic: () => recording.client() });

  const run = await client.run('job');

  const finalText = responses.at(-1).map(({ delta }) => delta?.text ?? '');
  expect(run).toMatchObject({ status: 'completed', rounds: 15, calls: { total: 14 }, text: finalText.join('') });
  const replies = recording.requests.slice(1);
  expect(replies.map(({ messages }) => messages.at(-1).content[0].content)).toEqual(rolls);
  expect(new Set(replies.map(({ container }) => container))).toEqual(new Set([expect.stringMatching(/^container_/)]));
});
