import { existsSync, writeFileSync } from 'node:fs';
import { createClient, defineTool } from 'durable-ptc';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { cellTurns, saveScript } from './scripts.js';

const PAYMENTS = '../shared/data/uk-cabinet-office-2015';

const spendToolWith = (fields = {}) =>
  defineTool({
    name: 'spend',
    description: "A month's spending.",
    input: z.object({ month: z.string() }),
    effect: 'read',
    run: ({ month }) => Number(month.slice(5)),
    ...fields,
  });

test('the guard runs both when a batch starts and on the worker, and a script that reads its input runs every item', async () => {
  let ticket = 0;
  // A default that differs each time shows that a replay sees the input that the run saw.
  const input = z.object({ month: z.string(), ticket: z.number().default(() => 1000 + ticket++) });
  const job = jobWith({ input, tools: [spendToolWith()], output: z.object({ spent: z.number() }), execution: 'local' });
  const code =
    "print(job_input['ticket'])\nawait submit_result({'spent': int(await spend({'month': job_input['month']}))})";
  const { client, api, config, endpoints } = await testHarness({ jobs: [job] }, { model: cellTurns(code) });

  const first = await client.run('job', { month: '2015-01' });
  expect(await client.verify(first.id)).toMatchObject({ verified: true });
  const { script, warnings } = await client.pin(first.id);
  expect(warnings).toEqual([]);
  const requests = api.requests.length;

  const items = [{ month: '2015-01' }, { month: '2015-02' }];
  const hardCoded = saveScript(script.replace("job_input['month']", "'2015-01'"));
  await expect(client.startBatch('job', items, { pinned: hardCoded })).rejects.toThrow(/^Item 2.*another input/);
  const batch = await client.startBatch('job', items, { pinned: saveScript(script) });
  await batch.wait();
  const outputs = [];
  for await (const { output } of batch.results()) outputs.push(output);
  expect(outputs).toEqual([{ spent: 1 }, { spent: 2 }]);

  // This client has a newer version of the tool. The edited header matches it, but not the worker's version.
  const newer = { ...job, tools: [spendToolWith({ output: z.number() })] };
  const other = await createClient({ ...config, jobs: [newer] }, { endpoints });
  onTestFinished(() => other.close());
  const [line] = await other
    .start('job', items[0], { pinned: saveScript(script) })
    .catch(({ message }) => message.match(/# pinned.*/));
  const run = await other.run('job', items[0], { pinned: saveScript(script.replace(/# pinned tool spend.*/, line)) });
  expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('has changed'), calls: { total: 0 } });
  expect(api.requests).toHaveLength(requests);
});

test("the Cabinet Office's payments produce the same findings hosted, local and pinned, and each is verified", async ({
  skip,
}) => {
  skip(!existsSync(PAYMENTS), `${PAYMENTS} is absent`);
  vi.stubEnv('PAYMENTS_FOLDER', PAYMENTS);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { job, script } = await import('../../examples/payments-audit/durable-ptc.config.js');
  const { client } = await testHarness(
    { jobs: [job, { ...job, name: 'local', execution: 'local' }] },
    { model: script },
  );

  const [hosted, local] = await Promise.all([client.run(job.name), client.run('local')]);
  const pinned = await client.run(job.name, {}, { pinned: saveScript((await client.pin(hosted.id)).script) });

  expect(hosted.output).toMatchObject({ payments: 2273, total: '478552886.89' });
  for (const run of [hosted, local, pinned]) {
    expect(run).toMatchObject({ status: 'completed', output: hosted.output });
    expect(await client.verify(run.id)).toMatchObject({ verified: true, calls: run.calls.total });
  }
});

test("a schedule refuses a script with a date in it, and passes each firing's date to a script that reads as_of", async () => {
  const script = saveScript('');
  const job = jobWith({ execution: 'local', schedule: { cron: '0 2 * * *', pinned: script } });
  const { client, api } = await testHarness({ jobs: [job] }, { model: cellTurns("print('Checked 2015-03-02')") });
  const first = await client.run('job', {}, { asOf: new Date('2015-03-02T09:00:00Z') });
  const dated = (await client.pin(first.id)).script;
  const requests = api.requests.length;
  const backfill = () => client.schedules.backfill('job', { from: '2015-03-02T00:00:00Z', to: '2015-03-03T12:00:00Z' });

  writeFileSync(script, dated);
  await expect(backfill()).rejects.toThrow('written for another date');
  writeFileSync(script, dated.replace("'Checked 2015-03-02'", "'Checked', as_of[:10]"));
  const runs = await Promise.all((await backfill()).map((id) => client.wait(id)));
  expect(runs.map(({ text }) => text)).toEqual(['Checked 2015-03-02\n', 'Checked 2015-03-03\n']);
  expect(api.requests).toHaveLength(requests);
});
