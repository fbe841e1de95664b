import { Client, Connection } from '@temporalio/client';
import { expect, inject, onTestFinished, test } from 'vitest';
import { project } from '../support/cli.js';
import { query, unique } from '../support/harness.js';
import { LONG_POLL } from '../support/waiting.js';
import { findFreePort, startProxy } from './sockets.js';

/** All text from a user, a tool or Claude contains SECRET, so that a leak is easy to detect. */
const CONFIG = `const input = z.object({ text: z.string() });
const tools = [
  defineTool({ name: 'look', description: 'SECRET', input, effect: 'read',
    run: (_, { attempt }) => { if (attempt === 1) throw new Error('SECRET exception'); return 'SECRET result'; } }),
  defineTool({ name: 'refuse', description: 'SECRET', input, effect: 'read', run: () => { throw new ToolError('SECRET no'); } }),
  defineTool({ name: 'pay', description: 'SECRET', input, effect: 'once', key: () => 'SECRET key', approval: true, run: () => 'SECRET' }),
];
const broken = jobWith({ name: 'broken', prompt: () => { throw new Error('SECRET prompt error'); } });
export default defineConfig({ taskQueue, jobs: [jobWith({ input, tools, prompt: ({ text }) => text, system: 'SECRET' }), broken] });`;
const code = `for tool in (look, refuse, pay): print(await tool({'text': 'SECRET input'}))`;

/** Returns the sum of the metric's series that have these labels, or undefined if there are none. */
function sumMetric(page, name, ...labels) {
  const lines = page.split('\n').filter((line) => line.split(/[{ ]/)[0] === `durable_ptc_${name}`);
  const matching = lines.filter((line) => labels.every((label) => line.includes(label)));
  return matching.length === 0 ? undefined : matching.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

test("a worker's logs, metrics and Temporal summaries describe a run, and contain none of its data", async () => {
  const app = await project(CONFIG, { model: [{ text: 'SECRET words', code }] });
  const port = await findFreePort();
  const worker = await app.worker(['--metrics', String(port), '--log-level', 'debug']);
  const scrape = () => fetch(`http://127.0.0.1:${port}/metrics`).then((response) => response.text());
  const pollMetric = (name, ...labels) =>
    expect.poll(async () => sumMetric(await scrape(), name, ...labels), LONG_POLL);
  const connection = await Connection.connect(app.endpoints?.temporal);
  onTestFinished(() => connection.close());
  const id = unique();
  const workflow = new Client({ connection }).workflow.getHandle(id);
  const getDetails = async () => (await workflow.query<any>('__temporal_workflow_metadata')).currentDetails;

  app.api.inject({ status: 529, message: 'SECRET from the API' });
  await Promise.all([
    app.run(['run', 'job', '--id', id, '--input', '{"text": "SECRET prompt"}', '--detach']),
    app.run(['run', 'broken']),
  ]);
  await pollMetric('calls_waiting', 'reason="approval"').toBe(1);
  await expect.poll(getDetails, LONG_POLL).toMatch('Waiting for a person');
  await pollMetric('runs_parked').toBe(0);
  await app.sql(`update durable_ptc._entries set deadline = deadline - interval '5 minutes'`);
  await pollMetric('runs_parked').toBe(1);
  await app.run(['approve', id]);
  await pollMetric('runs_ended_total', 'job="job"', 'status="completed"').toBe(1);
  await pollMetric('runs_active').toBe(0);

  const page = await scrape();
  const [run] = await app.sql('select * from durable_ptc.runs where id = $1', [id]);
  const replies = app.api.requests.filter(({ continuation }) => continuation).length;
  expect({
    waiting: sumMetric(page, 'calls_waiting'),
    parked: sumMetric(page, 'runs_parked'),
    failed: sumMetric(page, 'runs_ended_total', 'status="failed"'),
    recoveries: sumMetric(page, 'recoveries_total'),
    overloaded: sumMetric(page, 'request_seconds_count', 'outcome="529"'),
    replies: sumMetric(page, 'reply_time_left_seconds_count'),
    lateReplies: sumMetric(page, 'reply_time_left_seconds_bucket', 'le="30"'),
    errors: sumMetric(page, 'tool_seconds_count', 'tool="look"', 'outcome="error"'),
    declined: sumMetric(page, 'tool_seconds_count', 'outcome="declined"'),
    output: sumMetric(page, 'tokens_total', 'kind="output"'),
    dollars: sumMetric(page, 'cost_microusd_total') / 1e6,
  }).toEqual({
    ...{ waiting: 0, parked: 0, failed: 1, recoveries: 1, overloaded: 1, replies, lateReplies: 0 },
    ...{ errors: 1, declined: 1, output: Number(run.output_tokens), dollars: expect.closeTo(run.cost_usd, 4) },
  });

  const { stderr } = await worker.kill('SIGTERM');
  const lines = stderr.trim().split('\n');
  const logs = lines.map((line) => JSON.parse(line));
  const container = app.api.requests.find((request) => request.container)?.container;
  for (const expected of [
    { level: 'WARN', message: 'An API request failed', round: 1, outcome: '529' },
    { level: 'INFO', message: 'Round finished', round: 1, container, stopReason: 'tool_use' },
    { level: 'WARN', call: `${id}#1`, tool: 'look' },
    { level: 'INFO', message: 'Tool attempt finished', tool: 'pay', outcome: 'ok' },
    { level: 'INFO', message: 'Run ended', status: 'completed' },
  ])
    expect(logs).toContainEqual(
      expect.objectContaining({ time: expect.stringMatching(/^\d{4}-.*Z$/), run: id, ...expected }),
    );

  const { events } = await workflow.fetchHistory();
  const summaries = events?.flatMap(({ userMetadata }) => userMetadata?.summary?.data?.toString() ?? []);
  expect(summaries).toEqual(expect.arrayContaining(['"job"', '"Messages API"', '"pay"']));
  expect([stderr, page, summaries].join()).not.toMatch('SECRET');
});

test('/readyz succeeds only while the worker reaches both services, and /livez succeeds throughout', async () => {
  const app = await project('export default defineConfig({ taskQueue, jobs: [jobWith({})] })');
  const database = new URL(String(app.endpoints?.databaseUrl));
  const temporal = await startProxy(app.endpoints?.temporal.address);
  const port = await findFreePort();
  await app.worker(['--health', `127.0.0.1:${port}`], { env: { TEMPORAL_ADDRESS: temporal.address } });
  const getHealth = async (path) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    return { status: response.status, ...((await response.json()) as object) };
  };
  const pollReadiness = () => expect.poll(() => getHealth('/readyz'), LONG_POLL);
  const name = database.pathname.slice(1);
  await pollReadiness().toEqual({ status: 200, ok: true, polling: true, journal: true, temporal: true });

  const [portInUse, malformed] = await Promise.all([
    app.run(['worker', '--metrics', String(port)]),
    app.run(['worker', '--health', 'localhost']),
  ]);
  expect(portInUse).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(`Cannot serve metrics at 127.0.0.1:${port}`),
  });
  expect(malformed).toMatchObject({ code: 2, stderr: expect.stringMatching('must be a port, or an IP and a port') });

  await query(inject('databaseUrl'), `alter database ${name} allow_connections false`);
  await query(inject('databaseUrl'), 'select pg_terminate_backend(pid) from pg_stat_activity where datname = $1', [
    name,
  ]);
  temporal.disconnect();
  await pollReadiness().toEqual({ status: 503, ok: false, polling: true, journal: false, temporal: false });
  expect(await getHealth('/livez')).toEqual({ status: 200, ok: true });

  await query(inject('databaseUrl'), `alter database ${name} allow_connections true`);
  temporal.restore();
  await pollReadiness().toMatchObject({ status: 200 });
});
