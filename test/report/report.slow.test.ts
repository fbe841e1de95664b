import { createClient, createWorker } from 'durable-ptc';
import { startEmulator } from 'durable-ptc/testing';
import { expect, onTestFinished, test } from 'vitest';
import { freshEndpoints, testHarness, unique } from '../support/harness.js';
import { anyOutput, createRefundJob, model, refund, SECRET, submit } from '../support/refund-job.js';
import { LONG_POLL } from '../support/waiting.js';

const lookUp = (...invoices) => `for i in ${JSON.stringify(invoices)}: await look_up({"invoice": i})`;
const values = (rows) => rows.map(({ value }) => value);

test('a report accounts for every call and every write, and leaves out the text of exceptions', async () => {
  const { client, api } = await testHarness({ jobs: [createRefundJob({ output: anyOutput }).job] }, { model });
  const earlier = await client.run('job', { code: `${refund('old')}\n${submit({})}` });
  const writes = [refund('old'), refund('small'), refund('big', 5000), refund('bigger', 9000), refund('cut-off')];
  const code = [lookUp('a', 'flaky', 'unknown', 'broken'), ...writes, submit({ late: [{ invoice: 'a' }] })].join('\n');
  const { id } = await client.run('job', { code }, { until: 'waiting' });
  expect((await client.report(id)).effects.at(-1)).toMatchObject({ outcome: 'awaiting_approval' });
  const waitUntilWaitingOn = (invoice) =>
    expect.poll(async () => (await client.status(id)).waiting, LONG_POLL).toMatchObject([{ input: { invoice } }]);

  await api.killContainers();
  await client.approve(id, { by: 'controller', reason: 'Checked with the supplier' });
  await waitUntilWaitingOn('bigger');
  await client.reject(id, { by: 'director' });
  await waitUntilWaitingOn('cut-off');
  expect((await client.report(id)).effects.at(-1)).toMatchObject({ outcome: 'in_doubt' });
  await client.resolve(id, { done: { receipt: 'found' } }, { by: 'clerk' });
  const run = await client.wait(id);

  const report: any = await client.report(id);
  expect(report).toMatchObject({
    status: 'incomplete',
    output: run.output,
    usage: run.usage,
    recoveries: 1,
    estimated: true,
  });
  expect(report.coverage.tools[0]).toMatchObject({ tool: 'look_up', total: 4, succeeded: 2, declined: 1, failed: 1 });
  expect(report.coverage.failures).toMatchObject([{ call: run.failures[0].call, input: { invoice: 'broken' } }]);
  expect(report.effects).toMatchObject([
    { key: 'old', outcome: 'reused', doneBy: earlier.id },
    { key: 'small', outcome: 'done', doneBy: id, decisions: [] },
    {
      key: 'big',
      outcome: 'done',
      decisions: [{ verdict: 'approved', by: 'controller', reason: 'Checked with the supplier' }],
    },
    { input: { invoice: 'bigger' }, outcome: 'rejected', decisions: [{ verdict: 'rejected', by: 'director' }] },
    { key: 'cut-off', outcome: 'done', decisions: [{ verdict: 'done', by: 'clerk' }] },
  ]);
  expect(report.cells).toMatchObject([
    { code, result: null },
    { code, result: { returnCode: 0 } },
  ]);
  expect(report.calls[0].result).toBe('{"invoice":"a","amount":120.5}');

  const kinds = report.timeline.map(({ kind }) => kind).filter((kind) => kind !== 'pause');
  expect(kinds).toEqual(['start', 'round', 'decision', 'recovery', 'round', 'decision', 'decision', 'round', 'end']);
  const pauses = report.timeline.filter(({ kind }) => kind === 'pause');
  expect(pauses.slice(0, 4).map(({ failedAttempts }) => failedAttempts)).toEqual([0, 1, 0, 2]);
  expect(pauses[0].allowedMs).toBeGreaterThan(pauses[0].ms);

  expect(run.failures[0].error).toContain(SECRET);
  expect(JSON.stringify(report) + (await client.reportPage(id))).not.toContain(SECRET);
});

test('compared with an earlier run, a finding is gone only if the later run completed', async () => {
  const { client } = await testHarness(
    { jobs: [createRefundJob({ output: anyOutput, execution: 'local' }).job] },
    { model },
  );
  const run = async (code) => (await client.run('job', { code })).id;
  const laterCode = submit({ checked: 9, month: 'May', late: [{ b: 2, a: 1 }, { a: 3 }] });
  const [earlier, later, incomplete, withoutOutput] = await Promise.all([
    run(submit({ checked: 8, month: 'May', late: [{ a: 1, b: 2 }, { a: 1, b: 2 }, { a: 2 }] })),
    run(laterCode),
    run(`${lookUp('broken')}\n${laterCode}`),
    run('print("\\0")'),
  ]);

  const { changes, cells }: any = await client.report(later, { against: earlier });
  expect(changes.facts).toEqual([{ name: 'checked', was: 8, now: 9 }]);
  expect([changes.new, changes.gone, changes.unchanged, changes.unchecked].map(values)).toEqual([
    [{ a: 3 }],
    [{ a: 1, b: 2 }, { a: 2 }],
    [{ a: 1, b: 2 }],
    [],
  ]);
  expect(cells).toMatchObject([{ code: laterCode, result: { returnCode: 0 } }]);
  expect((await client.report(incomplete, { against: earlier })).changes).toMatchObject({
    gone: [],
    unchecked: changes.gone,
  });
  await expect(client.report(later, { against: withoutOutput })).rejects.toThrow('has no output to compare');
  expect(await client.reportPage(withoutOutput)).toContain('\\u0000');
});

test('a batch is reported item by item, and matched with an earlier one by input', async () => {
  const found = { a: ['x'], b: ['y'], c: ['z'] };
  const script = ({ prompt }) => [{ code: found[prompt] ? submit({ seen: 1, late: found[prompt] }) : 'print(1)' }];
  const { client } = await testHarness({ jobs: [createRefundJob({ output: anyOutput }).job] }, { model: script });
  const runBatch = async (...codes) =>
    (
      await client.startBatch(
        'job',
        codes.map((code) => ({ code })),
      )
    ).wait();
  const earlier = await runBatch('a', 'b', 'c');
  Object.assign(found, { a: ['w'], c: undefined });
  const later = await runBatch('c', 'b', 'a');

  const report: any = await client.report(later.id, { against: earlier.id });
  expect(report).toMatchObject({ kind: 'batch', status: 'incomplete', usage: later.usage, cellsOf: `${later.id}/2` });
  expect(report.items.map(({ status }) => status)).toEqual(['failed', 'completed', 'completed']);
  expect(report.pauses).toEqual({ total: 2, late: 0 });
  const lateRows = (change) =>
    report.changes[change].flatMap(({ list, item, value }) => (list === 'late' ? item.code + value : []));
  expect(['new', 'gone', 'unchanged', 'unchecked'].map(lateRows)).toEqual([['aw'], ['ax'], ['by'], ['cz']]);
  await expect(client.report(later.id, { against: `${earlier.id}/1` })).rejects.toThrow(
    'is a run, so it cannot be compared with a batch',
  );
});

test("a hosted cell's files are saved, and a file that is too big or fails to download does not stop the run", async () => {
  const files = { 'late.csv': 'invoice\na\n', 'huge.bin': new Uint8Array(10_000_001), 'lost.txt': 'x' };
  const api = await startEmulator({ model: [{ code: 'print(1)', files }] });
  onTestFinished(() => api.close());
  let downloads = 0;
  const isLost = (url) => String(url).includes('/content') && ++downloads > 1;
  const anthropic = api.client({
    fetch: async (url, init) => (isLost(url) ? Response.json({}, { status: 404 }) : fetch(url, init)),
  });
  const config = { jobs: [createRefundJob().job], anthropic, taskQueue: unique('queue') };
  const { endpoints } = await freshEndpoints();
  const client = await createClient(config, { endpoints });
  const worker = await createWorker(config, { endpoints, logLevel: 'ERROR' });
  onTestFinished(() => worker.stop().then(() => client.close()));
  worker.run();

  const run = await client.run('job', { code: 'Write files.' });
  expect(run.status).toBe('completed');
  expect((await client.report(run.id)).files).toMatchObject([
    { name: 'late.csv', bytes: 10, base64: btoa(files['late.csv']), problem: null },
    { name: 'huge.bin', base64: null, problem: expect.stringContaining('over the limit of 10 MB') },
    { name: 'lost.txt', base64: null, problem: expect.stringContaining('could not be fetched (404') },
  ]);
});
