import { expect, test } from 'vitest';
import { testHarness } from '../support/harness.js';
import { anyOutput, createRefundJob, refund, submit } from '../support/refund-job.js';

const INVOICES = ['a', 'b', 'c'];

/**
 * A model that runs one script if it can run code. Otherwise it makes one call a turn, refunds `amount` and submits
 * `answer`.
 */
const modelFor =
  (answer, amount = 1) =>
  ({ tools }) =>
    tools.some(({ name }) => name === 'code_execution' || name === 'run_python')
      ? [{ code: `for i in "abc": await look_up({"invoice": i})\n${refund('a')}\n${submit({ late: INVOICES })}` }]
      : [
          ...INVOICES.map((invoice) => ({ calls: [{ name: 'look_up', input: { invoice } }] })),
          { calls: [{ name: 'refund', input: { invoice: 'a', amount } }] },
          { calls: [{ name: 'submit_result', input: answer }] },
        ];

test('a comparison runs the job both ways, writes nothing, and reports whether the two runs agree', async () => {
  const { job, paid } = createRefundJob({ output: anyOutput });
  const local = { ...job, name: 'local', execution: 'local', pinned: 'never-read.py' };
  const { client, api } = await testHarness(
    { jobs: [job, local] },
    { model: modelFor({ late: INVOICES }), keepBodies: true },
  );

  const same = await client.compare('job', { code: 'Audit.' });
  const measured = { status: 'completed', dryRun: true, calls: { total: 5 } };
  expect(same).toMatchObject({
    outputs: 'same',
    writes: 'same',
    estimated: true,
    programmatic: measured,
    direct: measured,
  });
  expect(same.direct.usage.cacheReadTokens).toBeGreaterThan(same.programmatic.usage.cacheReadTokens);
  expect(same.direct.ms).toBeGreaterThan(0);
  const { body }: any = api.requests.findLast(({ body }: any) => body.tools);
  expect(JSON.stringify(body.tools)).not.toMatch(/code_execution|allowed_callers/);

  api.configure({ model: modelFor({ late: INVOICES.toReversed() }, 2) });
  expect(await client.compare('local', { code: 'Audit.' })).toMatchObject({
    outputs: 'reordered',
    writes: 'different',
  });
  api.configure({ model: modelFor({ late: ['a'] }) });
  expect(await client.compare('job', { code: 'Audit.' })).toMatchObject({ outputs: 'different' });
  expect(paid).toEqual([]);
});

test('aborting a comparison cancels the current run and does not start the second', async () => {
  const { client, api } = await testHarness({ jobs: [createRefundJob().job] }, { model: [] });
  api.inject({ type: 'hang' });
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(client.compare('job', { code: 'Audit.' }, options)).rejects.toThrow('aborted');
  const runs = await client.list();
  expect(runs).toHaveLength(1);
  expect((await client.wait(runs[0].id)).status).toBe('cancelled');
});
