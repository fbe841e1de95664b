import { createClient, createWorker } from '../../dist/index.js';
import config from '../durable-ptc.config.mjs';
import { serve } from './serve.js';

const worker = await createWorker(config);
worker.run();
const client = await createClient(config);

serve(async (work, id) => {
  const { text, error } = await client.run('look-ups', work, { id });
  return error ?? text;
});
