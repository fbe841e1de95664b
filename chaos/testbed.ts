import { join } from 'node:path';
import { createClient } from 'durable-ptc';
import { clockFor, startEmulator } from 'durable-ptc/testing';
import { minimalEnvironment } from '../dist/embedded/child-server.js';
import { Bank } from './bank.js';
import { createPaymentsConfig, type JobSettings } from './job.js';
import { model } from './model.js';
import { startServices } from './services.js';
import { Worker } from './worker.js';

export type Testbed = Awaited<ReturnType<typeof startTestbed>>;

/** Starts everything that the payment job needs except workers, in its own folder and on its own loopback ports. */
export async function startTestbed(directory: string, settings: JobSettings) {
  const config = createPaymentsConfig(settings);
  const services = await startServices(directory);
  const { endpoints } = services;
  await services.query('create table books (invoice text, amount int)');
  const client = await createClient(config, { endpoints });
  const api = await startEmulator({ model, ...clockFor(config), maxIdleContainers: 1 });
  const bank = new Bank();
  const env = {
    ...minimalEnvironment(),
    ...api.env,
    DURABLE_PTC_DATABASE_URL: endpoints.databaseUrl,
    TEMPORAL_ADDRESS: endpoints.temporal.address,
    CHAOS_BANK: await bank.listen(),
    CHAOS_JOB_SETTINGS: JSON.stringify(settings),
  };
  const workers: Worker[] = [];

  return {
    settings,
    services,
    client,
    api,
    bank,
    workers,
    addWorker(preloads: string[] = []): Worker {
      const worker = new Worker({ env, preloads, logFile: join(directory, 'workers.log') });
      workers.push(worker);
      return worker;
    },
    /** Returns a receipt for each write that happened. It reads the bank and the `books` table, never the journal. */
    async listEffects(): Promise<string[]> {
      const booked = await services.query('select invoice, amount from books');
      return [...bank.effects, ...booked.map(({ invoice, amount }) => `book ${invoice} ${amount}`)];
    },
    async close() {
      await Promise.all(workers.map((worker) => worker.stop()));
      bank.close();
      await Promise.all([client.close(), api.close()]);
      await services.stop();
    },
  };
}
