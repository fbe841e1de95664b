import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CONFIG_PATH, timeCommand } from '../cli.js';
import { collectSamples, formatMedianAndRange } from '../statistics.js';

export async function measureStartUp({ env, api, directory, startImplementation }, { repeats }) {
  const { TEMPORAL_ADDRESS: _, DURABLE_PTC_DATABASE_URL: __, ...envWithoutServices } = env;
  const timeToFirstRequest = async (runEnv, config) => {
    api.drainRequestLog();
    const args = ['run', 'look-ups', '--input', '{"pauses":1,"callsPerPause":1}'];
    const { startedAt } = await timeCommand(runEnv, args, config);
    return api.drainRequestLog()[0].at - startedAt;
  };
  const projectConfigs = Array.from({ length: repeats }, () => {
    const file = join(mkdtempSync(join(directory, 'project-')), 'durable-ptc.config.mjs');
    writeFileSync(file, `export { readOnlyConfig as default } from '${pathToFileURL(CONFIG_PATH)}';`);
    return file;
  });
  const timeEmbeddedRun = (index) => timeToFirstRequest(envWithoutServices, projectConfigs[index]);
  const rows = [];
  const addRow = async (name, time) => rows.push([name, formatMedianAndRange(await collectSamples(repeats, time))]);

  await addRow('`run` to its first request, creating the embedded services', timeEmbeddedRun);
  await addRow('the same, restarting existing embedded services', timeEmbeddedRun);
  const workerProcess = await startImplementation('durable-ptc');
  const { ids } = await workerProcess.run({ pauses: 1, callsPerPause: 500 });
  await addRow('the same, with services and a worker running', () => timeToFirstRequest(env));
  await addRow('`status ID`', async () => (await timeCommand(env, ['status', ids[0]])).ms);
  await addRow('`--help`', async () => (await timeCommand(env, ['--help'])).ms);
  return { header: ['command', 'milliseconds'], rows };
}
