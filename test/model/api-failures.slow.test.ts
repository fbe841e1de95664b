import { expect, test } from 'vitest';
import { jobWith, testHarness } from '../support/harness.js';
import { double } from '../support/tools.js';

const twoCalls = { code: `print(await double({'n': 1}), await double({'n': 2}))` };
const completedWithAnswer = { status: 'completed', text: '2 4\n', recoveries: 0 };

test('a lost thread is created again, and a run whose thread is refused continues without one', async () => {
  const { client, api } = await testHarness({ jobs: [jobWith({ tools: [double] })] }, { model: [twoCalls] });
  const runAndListThreadUse = async () => {
    const before = api.requests.length;
    expect(await client.run('job')).toMatchObject(completedWithAnswer);
    return api.requests.slice(before).map(({ thread = 'none' }) => thread);
  };
  const refuseContinuing = (fault) => api.inject({ ...fault, when: ({ thread }) => thread === 'continue' });

  for (const fault of [
    { status: 404, errorCode: 'thread_not_found' },
    { status: 400, errorCode: 'thread_already_continued' },
    { status: 409, errorCode: 'thread_continue_in_flight' },
    { status: 400, errorCode: 'thread_fingerprint_mismatch' },
  ]) {
    refuseContinuing(fault);
    expect(await runAndListThreadUse()).toEqual(['create', 'continue', 'create', 'continue']);
  }
  refuseContinuing({ status: 400 });
  expect(await runAndListThreadUse()).toEqual(['create', 'continue', 'none', 'none']);
  for (const threads of ['unsupported', 'bad_request']) {
    api.configure({ threads });
    expect(await runAndListThreadUse()).toEqual(['create', 'none', 'none', 'none']);
  }
});

test('a transient API error is retried, and a permanent one fails the run at once', async () => {
  const jobs = [jobWith({ tools: [double] })];
  // A shorter call window shortens the waits between attempts.
  const { client, api } = await testHarness({ jobs, callWindow: '1m' }, { model: [twoCalls] });

  for (const fault of [
    { status: 429, retryAfter: 0.05 },
    { status: 529 },
    { type: 'stream_error' },
    { type: 'cut' },
    { type: 'cut', cleanly: true },
    { type: 'lost' },
  ]) {
    const injected = api.inject(fault);
    expect(await client.run('job')).toMatchObject(completedWithAnswer);
    expect(injected.hits).toBe(1);
  }
  for (const [fault, error] of [
    [{ type: 'spend_limit', status: 400 }, /spend limit/],
    [{ type: 'spend_limit', status: 429 }, /spend limit/],
    [{ status: 401 }, /Check ANTHROPIC_API_KEY/],
  ]) {
    api.inject(fault);
    expect(await client.run('job')).toMatchObject({ status: 'failed', rounds: 0, error: expect.stringMatching(error) });
  }
});
