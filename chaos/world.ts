import { join } from 'node:path';
import { createClient } from 'durable-ptc';
import { clockFor, startEmulator } from 'durable-ptc/testing';
import { minimalEnvironment } from '../dist/embedded/child-server.js';
import { Bank } from './bank.js';
import { paymentsConfig, type Variant } from './job.js';
import { model } from './model.js';
import { startServices } from './services.js';
import { Worker } from './worker.js';

export type World = Awaited<ReturnType<typeof startWorld>>;

/** All that the payment job needs, in a folder and on loopback ports of its own. */
export async function startWorld(directory: string, variant: Variant) {
  const config = paymentsConfig(variant);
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
    CHAOS_BANK: await bank.open(),
    CHAOS_VARIANT: JSON.stringify(variant),
  };
  const workers: Worker[] = [];

  return {
    variant,
    services,
    client,
    api,
    bank,
    workers,
    addWorker(preloads: string[] = []): Worker {
      const worker = new Worker({ env, preloads, log: join(directory, 'workers.log') });
      workers.push(worker);
      return worker;
    },
    /** A receipt for each effect in the world: the bank's records and the books, never the journal. */
    async effects(): Promise<string[]> {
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
