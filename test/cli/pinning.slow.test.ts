import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { unique } from '../support/harness.js';

const configWith = (fields = '') => `const invoices = defineTool({
  name: 'invoices', description: 'The amounts of a month.', input: z.object({ month: z.string() }), effect: 'read',
  run: ({ month }) => [100, Number(month.slice(5))],
});
export default defineConfig({ taskQueue, jobs: [jobWith({
  input: z.object({ month: z.string() }), tools: [invoices], output: z.object({ total: z.number() }), ${fields}
})] });`;

const code = `import json
rows = json.loads(await invoices({'month': '2015-03'}))
await submit_result({'total': sum(rows)})`;

test('a hosted run is pinned, edited to read its input, verified again, and run for another month with no key', async () => {
  const app = await project(configWith(), { model: [{ code }] });
  const id = unique();
  const month = (value) => ['--input', JSON.stringify({ month: value })];
  const first = await app.worker();
  expect((await app.run(['run', 'job', '--id', id, ...month('2015-03')])).code).toBe(0);
  await first.kill('SIGKILL');
  const requests = app.api.requests.length;

  const keyless = { env: { ANTHROPIC_API_KEY: undefined } };
  const [pinned] = await Promise.all([app.run(['pin', id, '--out', 'audit.py'], keyless), app.worker([], keyless)]);
  expect(pinned.code).toBe(0);
  expect(pinned.stdout).toMatch(/12 {2}"month" {2}"2015-03".*does not read job_input.*job_input\["month"]/s);
  expect(pinned.stdout).toContain(`durable-ptc run job --pinned audit.py --input '{"month":"2015-03"}'`);

  const refused = await app.run(['run', 'job', '--pinned', 'audit.py', ...month('2015-04')], keyless);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('Line 12 has "2015-03"') });

  const edited = readFileSync(app.path('audit.py'), 'utf8').replace("'2015-03'", "job_input['month']");
  app.write('audit.py', edited);
  app.write('wrong.py', edited.replace('sum', 'max'));
  app.writeConfig(configWith("pinned: 'audit.py'"));
  const [cells, right, wrong, april] = await Promise.all([
    app.run(['verify', id], keyless),
    app.run(['verify', id, '--pinned', 'audit.py', '--json'], keyless),
    app.run(['verify', id, '--pinned', 'wrong.py'], keyless),
    app.run(['run', 'job', ...month('2015-04'), '--json'], { ...keyless, cwd: app.path('node_modules') }),
  ]);
  expect(cells).toMatchObject({ code: 0, stdout: expect.stringMatching(/verified: .* 1 cell and 2 calls replayed/) });
  expect(right).toMatchObject({ code: 0, json: { verified: true } });
  expect(wrong).toMatchObject({ code: 1, stdout: expect.stringMatching(/recorded: .*103.*replayed: .*100/s) });
  expect(april).toMatchObject({ code: 0, json: { output: { total: 104 }, rounds: 0 } });
  expect(april.stderr).not.toMatch(/round 0|0 tokens/);
  expect(app.api.requests).toHaveLength(requests);
});
