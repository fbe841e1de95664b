import { expect, test } from 'vitest';
import { projectWithTwoWorkers } from '../support/cli.js';
import { LONG_POLL } from '../support/waiting.js';

const CONFIG = `const look = defineTool({ name: 'look', description: 'Looks.', input: z.object({}), effect: 'read', run: () => 1 });
export default defineConfig({ taskQueue, jobs: [jobWith({ tools: [look] })] });`;

test('after a 429, no worker sends a request until retry-after has passed, and the reply to a paused cell goes first', async () => {
  const { app, client } = await projectWithTwoWorkers(CONFIG, { model: [{ code: 'await look({})' }] });

  const arrivals: { at: number; reply?: boolean }[] = [];
  // The emulator calls this for every request. The second request is the first reply to a paused cell.
  const isFirstReply = ({ continuation }) => arrivals.push({ at: performance.now(), reply: continuation }) === 2;
  // The reply gets a head start of retry-after plus a second. Ten seconds is enough on a loaded machine.
  app.api.inject({ status: 429, retryAfter: 9, times: Infinity, when: isFirstReply as never });
  const paused = await client.start('job');
  await expect.poll(() => app.sql('select from durable_ptc._backoffs'), LONG_POLL).toHaveLength(1);
  const newRuns = await Promise.all([1, 2, 3, 4].map(() => client.start('job')));
  const runs = await Promise.all([paused, ...newRuns].map((run) => run.wait()));

  for (const run of runs) expect(run).toMatchObject({ status: 'completed', rounds: 2, recoveries: 0 });
  const [, refused, resent, ...others] = arrivals;
  expect(resent).toMatchObject({ reply: true });
  expect(resent.at - refused.at).toBeGreaterThanOrEqual(9000);
  expect(others).toHaveLength(8);
  expect(others[0].at - refused.at).toBeGreaterThanOrEqual(19_000);
});
