// npm start -- [FOLDER] [--live] [--local]

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { startEmulator } from 'durable-ptc/testing';
import { requireCredentials } from '../../dist/cli/credentials.js';
import { confirm, printError, printNotice } from '../../dist/cli/terminal.js';
import { openServices } from '../../dist/embedded/services.js';

const command = new Command('npm start --')
  .description('Audits supplier payments, and has the worker killed on the way.')
  .argument('[folder]', 'CSV files with the columns Date, Supplier, Transaction Number and Amount')
  .option('--live', 'use the real API in place of a scripted model')
  .option('--local', "run the script in the worker's sandbox")
  .parse();
const [folder] = command.args;
const { live, local } = command.opts();

// npm runs a script in the package's folder, and keeps the user's in INIT_CWD.
if (folder) process.env.PAYMENTS_FOLDER = resolve(process.env.INIT_CWD ?? '', folder);
if (live) process.env.EXAMPLE_LIVE = '1';
if (local) process.env.EXAMPLE_LOCAL = '1';

const scratch = mkdtempSync(join(tmpdir(), 'durable-ptc-demo-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
process.on('SIGINT', () => process.exit(130));

async function main(): Promise<boolean> {
  // The config reads the variables above, so it is loaded after them.
  const { default: config, script } = await import('../payments-audit/durable-ptc.config.js');
  const { crashAndResume } = await import('./demo.js');
  await requireCredentials(config);
  printNotice(
    `Auditing ${process.env.PAYMENTS_FOLDER ?? 'generated payments. To audit your own: npm start -- FOLDER'}`,
  );
  if (!live)
    printNotice("Offline: a script plays Claude's part. The Python, the tools, Temporal and PostgreSQL are real.");
  printNotice('');

  const { databaseUrl, temporalAddress, release } = await openServices({
    directory: scratch,
    notify: printNotice,
    confirm,
  });
  const api = live ? undefined : await startEmulator({ model: script });
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  const services = { DURABLE_PTC_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
  const env = { ...Object.fromEntries(inherited), ...services, ...api?.env };
  try {
    return await crashAndResume({ databaseUrl, temporal: { address: temporalAddress } }, env, scratch);
  } finally {
    await Promise.all([api?.close(), release()]);
  }
}

try {
  process.exitCode = (await main()) ? 0 : 1;
} catch (error) {
  printError(error, false);
}
process.stdout.write('', () => process.exit());
