import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { owed, pay } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';
import { cellTurns, saveScript } from './scripts.js';

const output = z.object({ total: z.number(), currency: z.string().default('GBP') });
const harness = sharedHarness({
  jobs: [bankJob({ name: 'hosted', output }), bankJob({ name: 'local', output, execution: 'local' }), bankJob()],
  sandbox: { limits: { outputKb: 16 } },
});

const FETCH = `import asyncio\na, b = await asyncio.gather(${owed('a')}, ${owed('b')})\nprint('Owed:')\nprint(a)`;
const SUBMIT = `await ${pay('a')}\nawait submit_result({'total': int(a) + int(b)})`;

const editCalls = (id, set, where) =>
  harness.sql(`update durable_ptc._calls set ${set} where run_id = $1 and ${where}`, [id]);
const whereInvoice = (invoice) => `tool = 'owed' and input ->> 'invoice' = '${invoice}'`;

describe.for(['hosted', 'local'])('%s', (job) => {
  test('a run is verified without calling a tool or the model, and each change to its journal is detected', async () => {
    const { bank, runScript } = harness.scenario();
    const { id } = await runScript(cellTurns(FETCH, 'print(nothing)', SUBMIT), { job });
    const requests = harness.api.requests.length;
    const mismatch = async () => (await harness.client.verify(id)).mismatch;

    expect(await harness.client.verify(id)).toEqual({
      id,
      verified: true,
      cells: 3,
      calls: 4,
      mismatch: null,
      warnings: [],
    });

    // Each change affects an earlier point of the run than the previous one, so it becomes the first mismatch.
    await harness.sql(`update durable_ptc._runs set output = '{"total": 7, "currency": "GBP"}' where id = $1`, [id]);
    expect(await mismatch()).toMatchObject({ kind: 'output', cell: null, message: expect.stringMatching(/:7.*:200/s) });
    await editCalls(id, `result = '"150"'`, whereInvoice('b'));
    expect(await mismatch()).toMatchObject({ kind: 'output', cell: 3, message: expect.stringMatching(/:200.*:250/s) });
    await editCalls(id, `result = '"much"'`, whereInvoice('b'));
    expect(await mismatch()).toMatchObject({ kind: 'error', cell: 3, message: expect.stringContaining('ValueError') });
    await editCalls(
      id,
      `cell = (select cell from durable_ptc._calls where run_id = $1 and seq = 1)`,
      "tool = 'submit_result'",
    );
    expect(await mismatch()).toMatchObject({ kind: 'missing_call', cell: 1 });
    await harness.sql("delete from durable_ptc._calls where run_id = $1 and tool = 'submit_result'", [id]);
    await editCalls(id, `result = '"99"'`, whereInvoice('a'));
    expect(await mismatch()).toEqual({
      kind: 'stdout',
      cell: 1,
      message: 'Cell 1 prints something else at line 2 of its output.\n  recorded: 100\n  replayed: 99',
    });
    await editCalls(id, `input = '{"invoice": "z"}'`, whereInvoice('a'));
    expect(await harness.client.verify(id)).toMatchObject({
      verified: false,
      mismatch: {
        kind: 'unrecorded_call',
        message: 'Cell 1 makes a call that the journal lacks: owed {"invoice":"a"}',
      },
    });

    expect([bank.reads.length, bank.requests.length, harness.api.requests.length]).toEqual([2, 1, requests]);
  });

  test.for([
    ['directly', { calls: [{ name: 'submit_result', input: { total: 200 } }] }],
    ['in a cell', { code: "answer = {'total': 200}\nawait submit_result(answer)" }],
  ])('an answer that Claude hard-coded %s is neither verified nor pinned', async ([, turn]) => {
    const { id, status } = await harness.scenario().runScript([{ code: FETCH }, turn], { job });

    expect(status).toBe('completed');
    expect(await harness.client.verify(id)).toMatchObject({ verified: false, mismatch: { kind: 'not_computed' } });
    await expect(harness.client.pin(id)).rejects.toThrow('no cell computed it');
  });

  test('a run that was retried after a failed call is verified and pinned', async () => {
    const { bank, runScript } = harness.scenario();
    bank.onRead = (answer, _, invoice) => (invoice === 'b' ? Number.NaN : answer());
    const code = `a, b = await ${owed('a')}, await ${owed('b')}\nawait submit_result({'total': len(a + b)})`;
    const { id } = await runScript(code, { job });
    expect(await harness.client.verify(id)).toMatchObject({
      verified: true,
      warnings: [expect.stringContaining('incomplete')],
    });
    await expect(harness.client.pin(id)).rejects.toThrow('incomplete');

    bank.onRead = (answer) => answer();
    await harness.client.retry(id);
    expect((await harness.client.wait(id)).output).toMatchObject({ total: 6 });
    expect(await harness.client.verify(id)).toMatchObject({ verified: true, cells: 1, calls: 3 });
    expect((await harness.client.pin(id)).script.match(/# %%/g)).toHaveLength(1);
  });
});

test('a hosted cell is replayed without the globals that it did not have', async () => {
  const { id } = await harness.scenario().runScript(cellTurns('print(job_input)', FETCH));

  expect(await harness.client.verify(id)).toMatchObject({ verified: true, cells: 2 });
});

test('a hosted run that lost its container is verified and pinned from the cells that remain', async () => {
  const { bank, runScript } = harness.scenario();
  bank.onPay = async (recordPayment) => {
    await harness.api.killContainers();
    return recordPayment();
  };
  const run = await runScript(cellTurns('left_behind = 1', `${FETCH}\nprint('left_behind' in globals())\n${SUBMIT}`), {
    job: 'hosted',
  });

  expect(run).toMatchObject({ status: 'completed', recoveries: 1 });
  expect(await harness.client.verify(run.id)).toMatchObject({
    verified: true,
    cells: 2,
    calls: 4,
    warnings: ['Not replayed: 1 cell that a recovery replaced.'],
  });
  expect((await harness.client.pin(run.id)).script.match(/asyncio.gather/g)).toHaveLength(1);
});

test('a local run is verified with its recorded clock and random numbers, even after a cell that was stopped', async () => {
  const draw = `import random, time\nprint(random.random(), time.time(), await ${owed('a')}, time.time())`;
  const flood = `await ${owed('b')}\nwhile True: print('x' * 100)`;
  const { id } = await harness.scenario().runScript(cellTurns(draw, flood, draw, FETCH, SUBMIT), { job: 'local' });

  expect(await harness.client.verify(id)).toMatchObject({ verified: true, cells: 5, calls: 7 });
});

test('a pinned run is verified, and so is what it printed', async () => {
  const pinned = saveScript(`print(job_input, await ${owed('a')})`);
  const { id } = await harness.scenario().runScript([], { pinned });
  expect(await harness.client.verify(id)).toMatchObject({ verified: true, cells: 1, calls: 1, warnings: [] });

  await harness.sql(`update durable_ptc._runs set text = '"All is well."' where id = $1`, [id]);
  expect((await harness.client.verify(id)).mismatch).toMatchObject({ kind: 'output' });
});

test("without an output schema Claude's reply is not checked, and a run with no cell is not verified", async () => {
  const { runScript } = harness.scenario();
  const [printed, textOnly] = await Promise.all([runScript(FETCH), runScript([{ text: 'All is well.' }])]);

  expect(await harness.client.verify(printed.id)).toMatchObject({
    verified: true,
    warnings: [expect.stringContaining("Claude's reply is not")],
  });
  expect(await harness.client.verify(textOnly.id)).toMatchObject({
    verified: false,
    mismatch: { kind: 'not_computed' },
  });
});

test('a run that is unfinished or unknown is refused', async () => {
  const { id } = await harness.scenario().runScript(`await ${pay('a', 5000)}`, { job: 'local' });

  await expect(harness.client.verify(id)).rejects.toThrow('is waiting');
  await expect(harness.client.pin('nobody')).rejects.toThrow('no run with the id');
  await harness.client.cancel(id);
});
