// Hosted, local and pinned execution of one script, against the emulator at the recorded 1.8 s a round.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from '../../dist/index.js';
import { startHarness } from '../../dist/testing/index.js';
import { lookUps } from '../durable-ptc.config.mjs';
import { figure } from '../statistics.js';
import { answerTo } from '../work.js';

const WORK = { pauses: 100, width: 1 };
const CODE = `import json
print(sum([json.loads(await look_up({"id": id}))["id"] for id in range(${WORK.pauses})]))`;

export async function execution({ endpoints, directory }) {
  const jobs = ['hosted', 'local'].map((mode) => ({ ...lookUps, name: mode, execution: mode }));
  const config = defineConfig({ jobs, taskQueue: 'execution' });
  const { client, api, close } = await startHarness(config, { model: [{ code: CODE }], endpoints });
  const rows = [];
  const time = async (name, job, options) => {
    const [began, requests] = [performance.now(), api.requests.length];
    const { id, text } = await client.run(job, WORK, options);
    assert.equal(text.trim(), answerTo(WORK));
    rows.push({ name, seconds: (performance.now() - began) / 1000, requests: api.requests.length - requests });
    return id;
  };
  try {
    const { id } = await client.run('local', WORK);
    const pinned = join(directory, 'pinned.py');
    writeFileSync(pinned, (await client.pin(id)).script);
    api.configure({ latency: 1800 });
    await time('local', 'local');
    await time('pinned', 'local', { pinned });
    await time('hosted', 'hosted');
  } finally {
    await close();
  }
  const cells = ({ name, seconds, requests }) => [
    name,
    figure(seconds),
    requests,
    `${figure(rows.at(-1).seconds / seconds)}x`,
  ];
  return {
    table: [['100 sequential calls, at 1.8 s a round', 'seconds', 'API requests', 'speed'], ...rows.map(cells)],
  };
}
