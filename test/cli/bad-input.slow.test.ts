import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../support/cli.js';

const CONFIG = `export default defineConfig({ taskQueue, jobs: [jobWith({ input: z.object({ n: z.number().default(1) }) })] });`;

/** Expects a short message with no stack trace on stderr, and the same message as JSON on stdout. */
async function expectRefusal(app, args, message, { code = 2, env = {} } = {}) {
  const result = await app.run([...args, '--json'], { env });
  expect(result).toMatchObject({ code, json: { error: expect.stringMatching(message) } });
  expect(result.stderr).toMatch(message);
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(result.stderr.length).toBeLessThan(700);
  return result;
}

test('bad usage and bad input are refused before any service starts', async () => {
  const app = await project(CONFIG, { embedded: true });
  app.write('latin.json', Buffer.from('{"n": "\xe9"}', 'latin1'));

  const cases = [
    [['rn'], /unknown command 'rn'.*run/s],
    [['run'], /missing required argument 'job'/],
    [['run', 'jab'], /no job named "jab". Its jobs are: job/],
    [['run', 'job', '--input', '{"n": "one"}'], /does not fit job "job". n: .*expected number/],
    [['run', 'job', '--input', '{n: 1}'], /--input is not valid JSON/],
    [['run', 'job', '--input', '{"n": 9007199254740993}'], /"n" has too many digits.*put it in quotes/],
    [['run', 'job', '--input', '@missing.json'], /--input cannot be read.*missing.json/],
    [['run', 'job', '--input', '@latin.json'], /latin.json is not valid JSON.*utf-8/],
    [['run', 'job'], /no API key. Set ANTHROPIC_API_KEY/, { ANTHROPIC_API_KEY: undefined }],
    [['status'], /DURABLE_PTC_DATABASE_URL is not. Set both/, { TEMPORAL_ADDRESS: new URL(app.api.url).host }],
  ];

  await Promise.all(cases.map(([args, message, env]) => expectRefusal(app, args, message, { env })));

  expect(existsSync(app.path('.durable-ptc'))).toBe(false);
});

test('the error for a missing or broken config names the file and the problem', async () => {
  const app = await project(undefined, { embedded: true });
  await expectRefusal(app, ['status'], /no durable-ptc.config.ts here.*durable-ptc init/);
  await expectRefusal(app, ['status', '--config', 'other.ts'], /other.ts does not exist/);

  const cases = [
    ['syntax.ts', 'export default {\n  jobs: [,,}', /syntax.ts cannot be loaded.*syntax.ts:2/s],
    ['import.ts', `import 'left-out';`, /import.ts cannot be loaded.*left-out/],
    ['silent.mjs', '', /no default export. End it with/],
    ['throws.mjs', `throw new Error('No ERP.');`, /throws.mjs cannot be loaded. No ERP/],
    ['empty.mjs', 'export default { jobs: [] };', /at least one job/],
  ];

  await Promise.all(
    cases.map(([name, source, message]) =>
      expectRefusal(app, ['run', 'job', '--config', app.write(name, source)], message),
    ),
  );

  expect(existsSync(app.path('.durable-ptc'))).toBe(false);
});

test('running a job that writes never creates an embedded journal without init', async () => {
  const pay = `defineTool({ name: 'pay', description: 'Pays.', input: z.object({}), effect: 'once', key: () => 'a', run() {} })`;
  const app = await project(`export default defineConfig({ jobs: [jobWith({ tools: [${pay}] })] });`, {
    embedded: true,
  });
  await expectRefusal(app, ['run', 'job'], /Job "job" writes, and there is no journal.*durable-ptc init/);
  expect(existsSync(app.path('.durable-ptc'))).toBe(false);
});

test('the error for an unusable service names it but not its password, and no run is stored', async () => {
  const app = await project(CONFIG);
  const disconnectingServer = createServer((socket) => socket.destroy());
  await once(disconnectingServer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void disconnectingServer.close());
  const address = `127.0.0.1:${disconnectingServer.address().port}`;
  const run = ['run', 'job'];

  const refusals = await Promise.all(
    [
      [
        run,
        { DURABLE_PTC_DATABASE_URL: `postgres://me:hunter2@${address}/db` },
        /Cannot use PostgreSQL at 127.*Start it/,
      ],
      [run, { DURABLE_PTC_DATABASE_URL: `postgres://me:hunter2#@${address}/db` }, /percent-encode/, 2],
      [run, { TEMPORAL_ADDRESS: address }, /Cannot use Temporal at 127.*Start it/],
      [run, { TEMPORAL_NAMESPACE: 'missing' }, /missing.*correct TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE/],
      [['worker'], { TEMPORAL_ADDRESS: address }, /Cannot use Temporal at 127.*Start it/],
      [['wait', 'nobody'], {}, /no run with the id "nobody"/, 2],
    ].map(([args, env, message, code = 1]) => expectRefusal(app, args, message, { env, code })),
  );

  expect(JSON.stringify(refusals)).not.toContain('hunter2');
  expect(await app.sql('select from durable_ptc.runs')).toEqual([]);
});
