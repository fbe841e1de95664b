import type { WorkerPlugin } from '@temporalio/worker';
import { UsageError } from './base/errors.js';
import type { Config } from './definitions/config.js';
import { defineConfig } from './definitions/define-config.js';
import type { PluginHooks } from './worker/plugin.js';

/**
 * Lets a Temporal `Worker` of your own run the config's jobs: `Worker.create({ …, plugins: [durablePtc(config)] })`.
 * `databaseUrl` is the journal's database, and defaults to DURABLE_PTC_DATABASE_URL.
 */
export function durablePtc(config: Config, { databaseUrl = process.env.DURABLE_PTC_DATABASE_URL } = {}): WorkerPlugin {
  defineConfig(config);
  if (!databaseUrl) {
    throw new UsageError('The plugin needs a journal. Set DURABLE_PTC_DATABASE_URL, or pass databaseUrl.');
  }
  // The worker code is loaded on first use, so that importing a config stays fast.
  let hooks: Promise<PluginHooks> | undefined;
  const load = () =>
    (hooks ??= import('./worker/plugin.js').then(({ PluginHooks }) => new PluginHooks(config, databaseUrl)));
  return {
    name: 'durable-ptc',
    configureWorker: async (options) => (await load()).configureWorker(options),
    runWorker: async (worker, next) => (await load()).runWorker(worker, next),
  };
}
