import type { WorkerPlugin } from '@temporalio/worker';
import { UsageError } from './base/errors.js';
import type { Config } from './definitions/config.js';
import { defineConfig } from './definitions/define-config.js';
import type { Adoption } from './worker/plugin.js';

/**
 * Lets a Temporal `Worker` of your own run the config's jobs: `Worker.create({ …, plugins: [durablePtc(config)] })`.
 * The journal's default is the one that DURABLE_PTC_DATABASE_URL names.
 */
export function durablePtc(config: Config, { databaseUrl = process.env.DURABLE_PTC_DATABASE_URL } = {}): WorkerPlugin {
  defineConfig(config);
  if (!databaseUrl) {
    throw new UsageError('The plugin needs a journal. Set DURABLE_PTC_DATABASE_URL, or give databaseUrl.');
  }
  let adoption: Promise<Adoption> | undefined;
  const load = () =>
    (adoption ??= import('./worker/plugin.js').then(({ Adoption }) => new Adoption(config, databaseUrl)));
  return {
    name: 'durable-ptc',
    configureWorker: async (options) => (await load()).configureWorker(options),
    runWorker: async (worker, next) => (await load()).runWorker(worker, next),
  };
}
