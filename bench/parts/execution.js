// Times one script in hosted, local and pinned execution. An emulator round takes 1.8 s, as recorded from the real API.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from '../../dist/index.js';
import { startHarness } from '../../dist/testing/index.js';
import { lookUpsJob } from '../durable-ptc.config.mjs';
import { formatNumber } from '../statistics.js';
import { expectedAnswer } from '../workload.js';

const WORKLOAD = { pauses: 100, callsPerPause: 1 };
const CODE = `import json
print(sum([json.loads(await look_up({"id": id}))["id"] for id in range(${WORKLOAD.pauses})]))`;

export async function measureExecutionModes({ endpoints, directory }) {
  const jobs = ['hosted', 'local'].map((mode) => ({ ...lookUpsJob, name: mode, execution: mode }));
  const config = defineConfig({ jobs, taskQueue: 'execution' });
  const { client, api, close } = await startHarness(config, { model: [{ code: CODE }], endpoints });
  const timeRun = async (name, job, options) => {
    const [startedAt, requestsBefore] = [performance.now(), api.requests.length];
    const { text } = await client.run(job, WORKLOAD, options);
    assert.equal(text.trim(), expectedAnswer(WORKLOAD));
    return { name, seconds: (performance.now() - startedAt) / 1000, requests: api.requests.length - requestsBefore };
  };
  try {
    const { id } = await client.run('local', WORKLOAD);
    const scriptFile = join(directory, 'pinned.py');
    writeFileSync(scriptFile, (await client.pin(id)).script);
    api.configure({ latency: 1800 });
    const local = await timeRun('local', 'local');
    const pinned = await timeRun('pinned', 'local', { pinned: scriptFile });
    const hosted = await timeRun('hosted', 'hosted');
    const rows = [local, pinned, hosted].map(({ name, seconds, requests }) => {
      return [name, formatNumber(seconds), requests, `${formatNumber(hosted.seconds / seconds)}x`];
    });
    const title = '100 sequential calls, at 1.8 s a round';
    return { header: [title, 'seconds', 'API requests', 'speed-up over hosted'], rows };
  } finally {
    await close();
  }
}
