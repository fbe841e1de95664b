// Adds this version's workflow histories to test/histories. The tests check that later versions can replay them.
// Usage, after a build: node scripts/record-histories.js
import { readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { z } from 'zod';
import { defineConfig, defineJob, defineTool } from '../dist/index.js';
import { startHarness } from '../dist/testing/index.js';

const defineTestTool = (name, fields) =>
  defineTool({ name, description: name, input: z.object({ n: z.number() }), effect: 'read', run: () => 1, ...fields });
const tools = [
  defineTestTool('read', {
    run: ({ n }, { attempt }) => (n === 1 && attempt === 1 ? Promise.reject(new Error('once')) : n),
  }),
  defineTestTool('limited', { ratePerSecond: 2 }),
  defineTestTool('serial', { concurrency: 3 }),
  defineTestTool('pay', { effect: 'once', key: ({ n }, { runId }) => `${runId}/${n}`, approval: ({ n }) => n > 100 }),
];
const gatherCalls = (...names) => `await asyncio.gather(*[f({'n': n}) for f in [${names}] for n in range(3)])`;
const CELLS = {
  quick: gatherCalls('read'),
  full: [gatherCalls('read'), gatherCalls('read', 'limited', 'pay'), "await pay({'n': 101})"].join('\n'),
  // These calls reach the history limit in the middle of the pause.
  wide: "await asyncio.gather(*[serial({'n': n}) for n in range(220)])",
};

const defaults = { model: 'claude-opus-5-5', input: z.string(), prompt: (cell) => cell, tools };
const jobs = [
  defineJob({ ...defaults, name: 'hosted' }),
  defineJob({ ...defaults, name: 'local', execution: 'local' }),
  defineJob({ ...defaults, name: 'scheduled', schedule: { cron: '* * * * * * *', items: () => ['quick'] } }),
];
const model = ({ prompt }) => [{ code: `import asyncio\n${CELLS[prompt]}` }];
const { client, api, close } = await startHarness(defineConfig({ jobs, onWaiting: () => {} }), { model });
const { workflow } = await client.temporal();
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/** Records the workflow's latest execution, unless `runId` names another. */
async function recordHistory(name, id = name, runId = undefined) {
  const handle = workflow.getHandle(id, runId);
  await handle.result().catch(() => {});
  const history = JSON.parse(historyToJSON(await handle.fetchHistory()));
  const text = JSON.stringify(history, (key, value) => (key === 'stackTrace' ? undefined : value));
  // The `wx` flag fails if the file exists, because a committed history must never be replaced.
  const bytes = gzipSync(text.replaceAll(`@${hostname()}`, '@host'));
  writeFileSync(`test/histories/${version}-${name}.json.gz`, bytes, { flag: 'wx' });
}

try {
  for (const id of ['hosted', 'local']) {
    api.inject({ status: 429, retryAfter: 1 });
    await client.run(id, 'full', { id, until: 'waiting' });
    await api.killContainers();
    api.inject({ status: 529 });
    await client.approve(id);
    await recordHistory(id);
  }

  await client.run('hosted', 'full', { id: 'cancelled', until: 'waiting' });
  await workflow.getHandle('cancelled').cancel();
  await recordHistory('cancelled');

  await client.start('hosted', 'wide', { id: 'wide-pause' });
  await recordHistory('wide-pause', 'wide-pause', (await workflow.getHandle('wide-pause').describe()).runId);

  await client.startBatch('hosted', ['quick', 'quick', 'quick'], { id: 'batch', concurrency: 2 });
  await recordHistory('batch');

  await client.schedules.sync();
  let firing;
  while (!firing) {
    await sleep(250);
    for await (firing of workflow.list({ query: "WorkflowType = 'durablePtcFiring'" })) break;
  }
  await recordHistory('firing', firing.workflowId);
} finally {
  await close();
}
