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
  .description('Audits supplier payments, kills the worker part-way through, and finishes on a new worker.')
  .argument('[folder]', 'CSV files with the columns Date, Supplier, Transaction Number and Amount')
  .option('--live', 'use the real API in place of a scripted model')
  .option('--local', "run the script in the worker's sandbox")
  .parse();
const [folder] = command.args;
const { live, local } = command.opts();

// npm runs a script in the package's folder, and puts the user's working directory in INIT_CWD.
if (folder) process.env.PAYMENTS_FOLDER = resolve(process.env.INIT_CWD ?? '', folder);
if (live) process.env.EXAMPLE_LIVE = '1';
if (local) process.env.EXAMPLE_LOCAL = '1';

const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-demo-'));
process.on('exit', () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
process.on('SIGINT', () => process.exit(130));

async function main(): Promise<boolean> {
  // The config reads the variables above, so it is imported only after they are set.
  const { default: config, script } = await import('../payments-audit/durable-ptc.config.js');
  const { crashAndResume } = await import('./demo.js');
  await requireCredentials(config);
  printNotice(
    `Auditing ${process.env.PAYMENTS_FOLDER ?? 'generated payments. To audit your own: npm start -- FOLDER'}`,
  );
  if (!live)
    printNotice("Offline: Claude's responses are scripted. The Python, the tools, Temporal and PostgreSQL are real.");
  printNotice('');

  const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: printNotice, confirm });
  const api = live ? undefined : await startEmulator({ model: script });
  const inheritedEnv = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  const serviceEnv = { DURABLE_PTC_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporalAddress };
  const env = { ...Object.fromEntries(inheritedEnv), ...serviceEnv, ...api?.env };
  try {
    return await crashAndResume({ databaseUrl, temporal: { address: temporalAddress } }, env, directory);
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
