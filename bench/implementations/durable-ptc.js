import { createClient, createWorker } from '../../dist/index.js';
import config from '../durable-ptc.config.mjs';
import { serveWorkloads } from './serve.js';

const worker = await createWorker(config);
worker.run();
const client = await createClient(config);

serveWorkloads(async (workload, id) => {
  const { text, error } = await client.run('look-ups', workload, { id });
  return error ?? text;
});
