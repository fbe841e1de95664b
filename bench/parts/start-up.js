import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CONFIG, command } from '../command.js';
import { repeat, spread } from '../statistics.js';

const RUN = ['run', 'look-ups', '--input', '{"pauses":1,"width":1}'];

export async function startUp({ env, api, directory, startPeer }, { repeats }) {
  const { TEMPORAL_ADDRESS: _, DURABLE_PTC_DATABASE_URL: __, ...embedded } = env;
  const toFirstRequest = async (...how) => {
    api.takeLog();
    const { began } = await command(...how);
    return api.takeLog()[0].at - began;
  };
  const newProject = () => {
    const file = join(mkdtempSync(join(directory, 'project-')), 'durable-ptc.config.mjs');
    writeFileSync(file, `export { readsOnly as default } from '${pathToFileURL(CONFIG)}';`);
    return file;
  };
  const projects = Array.from({ length: repeats }, newProject);
  const rows = [];
  const row = async (name, measure) => rows.push([name, spread(await repeat(repeats, measure))]);

  await row('`run` to its first request: embedded services, made now', (time) =>
    toFirstRequest(embedded, RUN, projects[time]),
  );
  await row('the same, made before and stopped', (time) => toFirstRequest(embedded, RUN, projects[time]));
  const worker = await startPeer('durable-ptc');
  const { ids } = await worker.do({ pauses: 1, width: 500 });
  await row('the same, with services and a worker running', () => toFirstRequest(env, RUN));
  await row('`status ID`', async () => (await command(env, ['status', ids[0]])).ms);
  await row('`--help`', async () => (await command(env, ['--help'])).ms);
  await worker.stop();
  return { table: [['command', 'milliseconds'], ...rows] };
}
