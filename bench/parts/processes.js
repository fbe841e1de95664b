// Times a batch on one worker process and on two, and the schedule and pipeline examples from start to exit.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { createClient } from '../../dist/index.js';
import config from '../durable-ptc.config.mjs';
import { collectSamples, formatMedianAndRange, formatNumber } from '../statistics.js';
import { expectedAnswer } from '../workload.js';

const ITEMS = 300;
const WARM_UP_ITEMS = 100;
const WORKLOAD = { pauses: 1, callsPerPause: 20 };

export async function measureProcesses({ env, endpoints, startImplementation }, { repeats }) {
  const client = await createClient(config, { endpoints });
  const workers = [];
  const readUsage = () => Promise.all(workers.map((worker) => worker.run({ runs: 0 })));
  const rows = [];
  for (const name of ['one worker', 'two workers']) {
    workers.push(await startImplementation('durable-ptc'));
    await timeBatch(client, WARM_UP_ITEMS);
    const before = await readUsage();
    const seconds = await timeBatch(client, ITEMS);
    const cpuSeconds = (await readUsage()).map(({ cpuMs }, index) =>
      formatNumber((cpuMs - before[index].cpuMs) / 1000),
    );
    const timing = `${formatNumber(seconds)}, with ${cpuSeconds.join(' + ')} of worker CPU`;
    rows.push([`a batch of ${ITEMS} runs of 20 calls, on ${name}`, timing]);
  }
  await Promise.all([client.close(), ...workers.map((worker) => worker.stop())]);

  for (const name of ['nightly-audit', 'pipeline']) {
    const seconds = await collectSamples(repeats, async () => {
      const startedAt = performance.now();
      await promisify(execFile)('npx', ['jiti', 'examples/run.ts', name], { env: { PATH: env.PATH, HOME: env.HOME } });
      return (performance.now() - startedAt) / 1000;
    });
    rows.push([`the example ${name}, including service start-up`, formatMedianAndRange(seconds)]);
  }
  return { header: ['process', 'seconds'], rows };
}

async function timeBatch(client, items) {
  const startedAt = performance.now();
  const batch = await client.startBatch('look-ups', Array(items).fill(WORKLOAD), { concurrency: 50 });
  await batch.wait();
  const seconds = (performance.now() - startedAt) / 1000;
  for await (const { id } of batch.results()) assert.equal((await client.status(id)).text, expectedAnswer(WORKLOAD));
  return seconds;
}
