import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';

const CONFIG = `export default defineConfig({ taskQueue, jobs: [jobWith({ output: z.object({ late: z.array(z.string()) }) })] });`;

test('compare runs a job both ways, report shows the difference, and purge deletes the runs', async () => {
  const model = ({ tools }) =>
    tools.length > 1
      ? [{ code: 'await submit_result({"late": ["a"]})' }]
      : [{ calls: [{ name: 'submit_result', input: { late: ['b'] } }] }];
  const app = await project(CONFIG, { model });
  await app.worker();

  const compared = await app.run(['compare', 'job']);
  expect(compared).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Cost \(estimate\) +\$0\.\d+ +\$0\.\d+ /m),
  });
  const [, suggested] = /The outputs differ.\nSee how: durable-ptc (.*)/.exec(compared.stdout) ?? [];
  const { code, json } = await app.run([...suggested.split(' '), '--json']);
  expect({ code, ...json.changes }).toMatchObject({ code: 0, new: [{ value: 'b' }], gone: [{ value: 'a' }] });
  expect(readFileSync(app.path('compare.html'), 'utf8')).toContain('1 new, 1 gone');

  const mistakes = [
    [['report', json.id], 'Give --out FILE'],
    [['report', json.id, '--out', 'no/folder.html'], 'cannot be written'],
    [['purge', json.id, '--older-than', '1d'], 'Give either'],
  ] as const;
  for (const [args, message] of mistakes) {
    expect(await app.run([...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect(await app.run(['purge', '--older-than', '1ms'])).toMatchObject({ code: 0, stdout: 'Purged 2 runs.\n' });
});

test('check-api needs a key and no project, and prints where the emulator differs', async () => {
  const model = ({ prompt }) => [{ code: /```python\n(.*)\n```/s.exec(prompt)?.[1] }];
  const app = await project(undefined, { model, resend: 'rerun', oddToolNames: 'hide' });
  const { code, stdout } = await app.run(['check-api']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/sent twice\? +rerun +replay +differs/);
  expect(stdout).toContain('{"resend":"rerun","oddToolNames":"hide"}');
  expect(stdout).toContain('came from the emulator');
});
