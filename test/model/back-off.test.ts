import { expect, test } from 'vitest';
import { LONG_POLL } from '../support/cli.js';
import { fleet } from '../support/fleet.js';

const CONFIG = `const look = defineTool({ name: 'look', description: 'Looks.', input: z.object({}), effect: 'read', run: () => 1 });
export default defineConfig({ taskQueue, jobs: [jobWith({ tools: [look] })] });`;

test('after one 429 no worker sends until the stated delay is over, and the paused container goes first', async () => {
  const { app, client } = await fleet(CONFIG, { model: [{ code: 'await look({})' }] });

  const arrivals: { at: number; reply?: boolean }[] = [];
  const isFirstReply = ({ continuation }) => arrivals.push({ at: performance.now(), reply: continuation }) === 2;
  app.api.inject({ status: 429, retryAfter: 2, times: Infinity, when: isFirstReply as never });
  const paused = await client.start('job');
  await expect.poll(() => app.sql('select from durable_ptc._backoffs'), LONG_POLL).toHaveLength(1);
  const fresh = await Promise.all([1, 2, 3, 4].map(() => client.start('job')));
  const runs = await Promise.all([paused, ...fresh].map((run) => run.wait()));

  for (const run of runs) expect(run).toMatchObject({ status: 'completed', rounds: 2, recoveries: 0 });
  const [, refused, resent, ...others] = arrivals;
  expect(resent).toMatchObject({ reply: true });
  expect(resent.at - refused.at).toBeGreaterThanOrEqual(2000);
  expect(others).toHaveLength(8);
  expect(others[0].at - refused.at).toBeGreaterThanOrEqual(5000);
});
