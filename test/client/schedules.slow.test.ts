import { createClient, createWorker } from 'durable-ptc';
import { expect, onTestFinished, test } from 'vitest';
import { batchHarness, collect } from '../support/batch-harness.js';
import { project } from '../support/cli.js';
import { freshEndpoints, jobWith, unique } from '../support/harness.js';
import { LONG_POLL } from '../support/waiting.js';

const NO_CHANGES = { created: [], updated: [], unchanged: [], removed: [] };
const dayOfMonthInput = ({ asOf }) => ({ n: asOf.getUTCDate() });

test("sync makes Temporal's Schedules match the config, and leaves other Schedules alone", async () => {
  const { endpoints } = await freshEndpoints();
  const createClientWith = async (taskQueue, crons) => {
    const jobs = Object.entries(crons).map(([name, cron]) =>
      jobWith({ name, schedule: cron && { cron, timezone: 'Europe/London' } }),
    );
    const client = await createClient({ taskQueue, jobs }, { endpoints });
    onTestFinished(() => client.close());
    return client;
  };
  const [ours, theirs] = [unique('ours'), unique('theirs')];
  const first = await createClientWith(ours, { a: '0 4 1 1 *', b: '0 5 1 1 1', c: '0 6 1 1 *' });
  const neighbour = await createClientWith(theirs, { c: '0 6 1 1 *' });
  const { schedule } = await first.temporal();
  const action = { type: 'startWorkflow', workflowType: 'other', taskQueue: ours } as const;
  const foreign = await schedule.create({ scheduleId: `durable-ptc/${ours}/foreign`, spec: {}, action });

  expect(await neighbour.schedules.sync()).toEqual({ ...NO_CHANGES, created: ['c'] });
  expect(await first.schedules.sync()).toEqual({ ...NO_CHANGES, created: ['a', 'b', 'c'] });
  expect(await first.schedules.sync()).toEqual({ ...NO_CHANGES, unchanged: ['a', 'b', 'c'] });

  const unsafe = await createClientWith(ours, { a: '0 7 1 1 *', b: '30 1 * * *' });
  await expect(unsafe.schedules.sync()).rejects.toThrow(/job "b".*daylight saving.*"30 2 \* \* \*"/);

  await schedule.getHandle(`durable-ptc/${ours}/a`).pause();
  const second = await createClientWith(ours, { a: '0 7 1 1 *', b: undefined });
  await expect.poll(async () => (await second.schedules.list()).length, LONG_POLL).toBe(3);
  expect(await second.schedules.sync()).toEqual({ ...NO_CHANGES, updated: ['a'], removed: ['b', 'c'] });
  await expect
    .poll(() => second.schedules.list(), LONG_POLL)
    .toMatchObject([{ job: 'a', cron: '0 7 1 1 *', timezone: 'Europe/London', paused: true }]);
  expect(await neighbour.schedules.list()).toMatchObject([{ job: 'c' }]);
  expect((await foreign.describe()).action.workflowType).toBe('other');
});

test('a firing that waits for a person does not block later firings, and a late firing keeps its time', async () => {
  const schedule = { cron: '* * * * * * *', input: ({ asOf }) => ({ n: asOf.getTime() / 1000 }) };
  const { config, api, endpoints, sql } = await batchHarness({ job: { schedule }, tool: { approval: true } });
  // No worker polls this queue yet, so its firings start late.
  const late = { ...config, taskQueue: unique('late'), anthropic: api.client() };
  const client = await createClient(late, { endpoints });
  onTestFinished(() => client.close());
  await client.schedules.sync();
  const [{ id }] = await client.schedules.list();
  await expect.poll(async () => (await client.schedules.list())[0].recent.length, LONG_POLL).toBeGreaterThan(2);
  const fired = (await client.schedules.list())[0].recent.slice(0, 3);
  await (await client.temporal()).schedule.getHandle(id).delete();

  const worker = await createWorker(late, { endpoints });
  onTestFinished(() => worker.stop());
  worker.run();
  const read = () => sql('select input, as_of, status from durable_ptc.runs where id = any($1) order by id', [fired]);
  const first = Date.parse(fired[0].slice(-20));
  const times = [first, first + 1000, first + 2000];
  await expect
    .poll(read, LONG_POLL)
    .toEqual(times.map((time) => ({ input: { n: time / 1000 }, as_of: new Date(time), status: 'waiting' })));
  expect(await client.schedules.backfill('job', { from: new Date(first), to: new Date(first + 2000) })).toEqual(fired);
});

test('a backfill runs each firing in its period once, and a firing whose input threw can be retried', async () => {
  let down = true;
  const input = (context) =>
    down && dayOfMonthInput(context).n === 29 ? Promise.reject(new Error('ERP down')) : dayOfMonthInput(context);
  const schedule = { cron: '0 4 * * *', timezone: 'Europe/London', input };
  const { client, done } = await batchHarness({ job: { schedule } });
  const backfill = async (from, to) =>
    Promise.all((await client.schedules.backfill('job', { from, to })).map((id) => client.wait(id)));

  const [before, after] = await backfill('2026-03-28', '2026-03-29');
  expect(before).toMatchObject({ id: expect.stringMatching(/job-2026-03-28T04:00:00Z$/), status: 'completed' });
  expect(after).toMatchObject({ id: expect.stringMatching(/job-2026-03-29T03:00:00Z$/), status: 'failed' });
  expect(after.error).toContain("The schedule's `input` threw an exception: ERP down");
  expect((await client.report(after.id)).error).not.toContain('ERP down');

  down = false;
  await client.retry(after.id);
  const outputs = (await backfill('2026-03-28', '2026-03-30')).map(({ output }) => output.doubled);
  expect(outputs).toEqual([56, 58, 60]);
  expect(done.toSorted()).toEqual([28, 29, 30]);
  await client.purge(after.id);
  expect((await backfill('2026-03-29', '2026-03-31')).map(({ output }) => output.doubled)).toEqual([60, 62]);
  await expect(backfill('01/03/2026', '2026-03-30')).rejects.toThrow('--from');
  await expect(backfill('2999-01-01', '2999-01-02')).rejects.toThrow('no past firing');
  await expect(backfill('2001-01-01', '2020-01-01')).rejects.toThrow('in parts');
});

test("a schedule's items become a batch, which fails as a whole if an item is invalid and can be retried", async () => {
  let second: unknown = 'two';
  async function* items() {
    yield { n: 1 };
    yield { n: second };
  }
  const { client, done, sql } = await batchHarness({ job: { schedule: { cron: '0 4 1 1 *', items, concurrency: 1 } } });
  await client.schedules.sync();
  const handle = (await client.temporal()).schedule.getHandle((await client.schedules.list())[0].id);
  await handle.backfill({ start: new Date('2020-01-01'), end: new Date('2020-01-02') });
  await expect.poll(() => client.listBatches(), LONG_POLL).toMatchObject([{ status: 'failed' }]);
  const [{ id, error }] = await client.listBatches();
  expect(error).toMatch(/`items` failed. Item 2: /);
  expect(done).toEqual([]);

  second = 2;
  await client.retry(id);
  expect((await client.waitForBatch(id)).status).toBe('completed');
  expect((await collect(client.results(id))).map(({ output }) => output.doubled)).toEqual([2, 4]);
  expect(await sql('select distinct as_of from durable_ptc.runs')).toEqual([{ as_of: new Date('2020-01-01T04:00Z') }]);
});

test('the command line syncs, lists, triggers and backfills', async () => {
  const schedule = "{ cron: '0 4 1 1 *', input: ({ asOf }) => ({ year: asOf.getUTCFullYear() }) }";
  const job = `jobWith({ prompt: ({ year }) => 'Year ' + year, schedule: ${schedule} })`;
  const model = [{ text: ({ prompt }) => prompt }];
  const app = await project(`export default defineConfig({ taskQueue, jobs: [${job}] })`, { model });
  await app.worker();

  expect((await app.run(['schedule', 'sync'])).stdout).toBe('job: created\n');
  const [list, trigger, backfill] = await Promise.all([
    app.run(['schedule', 'list']),
    app.run(['schedule', 'trigger', 'job', '--json']),
    app.run(['schedule', 'backfill', 'job', '--from', '2020-01-01', '--to', '2021-01-01', '--json']),
  ]);
  expect(list.stdout).toMatch(/job +0 4 1 1 \* +UTC +\d+-01-01T04:00:00Z/);
  expect(trigger).toMatchObject({ code: 0, json: { status: 'completed' } });
  expect(backfill).toMatchObject({ code: 0, json: [{ text: 'Year 2020' }, { text: 'Year 2021' }] });
});
