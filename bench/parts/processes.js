// Whole processes: a batch on one worker and on two, and the examples of a schedule and a pipeline.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { createClient } from '../../dist/index.js';
import config from '../durable-ptc.config.mjs';
import { figure, repeat, spread } from '../statistics.js';
import { answerTo } from '../work.js';

const ITEMS = 300;
const WORK = { pauses: 1, width: 20 };

export async function processes({ env, endpoints, startPeer }, { repeats }) {
  const client = await createClient(config, { endpoints });
  const workers = [];
  const rows = [];
  for (const name of ['one worker', 'two workers']) {
    workers.push(await startPeer('durable-ptc'));
    await timeBatch(client, 100);
    const cpuMs = async () =>
      (await Promise.all(workers.map((worker) => worker.do({ runs: 0 })))).map((used) => used.cpuMs);
    const before = await cpuMs();
    const seconds = await timeBatch(client, ITEMS);
    const shares = (await cpuMs()).map((ms, index) => figure((ms - before[index]) / 1000)).join(' + ');
    rows.push([`a batch of ${ITEMS} runs of 20 calls, on ${name}`, `${figure(seconds)}, with ${shares} of worker CPU`]);
  }
  await Promise.all([client.close(), ...workers.map((worker) => worker.stop())]);

  for (const name of ['nightly-audit', 'pipeline']) {
    const seconds = await repeat(repeats, async () => {
      const began = performance.now();
      await promisify(execFile)('npx', ['jiti', 'examples/run.ts', name], { env: { PATH: env.PATH, HOME: env.HOME } });
      return (performance.now() - began) / 1000;
    });
    rows.push([`the example ${name}, with the start of its services`, spread(seconds)]);
  }
  return { table: [['process', 'seconds'], ...rows] };
}

async function timeBatch(client, items) {
  const began = performance.now();
  const batch = await client.startBatch('look-ups', Array(items).fill(WORK), { concurrency: 50 });
  await batch.wait();
  const seconds = (performance.now() - began) / 1000;
  for await (const { id } of batch.results()) assert.equal((await client.status(id)).text, answerTo(WORK));
  return seconds;
}
