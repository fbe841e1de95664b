import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Client, type Config, createClient, createWorker, type Job } from 'durable-ptc';
import { requireCredentials } from '../dist/cli/credentials.js';
import { confirm, printError, printNotice } from '../dist/cli/terminal.js';
import { openServices } from '../dist/embedded/services.js';

/** Runs `program` with a client and a worker. The services are temporary, so an example always starts with no data. */
export async function runWithWorker<Jobs extends readonly Job[]>(
  config: Config<Jobs>,
  program: (client: Client<Jobs>) => Promise<void>,
): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-example-'));
  process.on('exit', () => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  process.on('SIGINT', () => process.exit(130));
  try {
    await requireCredentials(config);
    const { databaseUrl, temporalAddress, release } = await openServices({ directory, notify: printNotice, confirm });
    const endpoints = { databaseUrl, temporal: { address: temporalAddress } };
    const client = await createClient(config, { endpoints });
    const worker = await createWorker(config, { endpoints, logLevel: 'ERROR' });
    await Promise.race([worker.run(), program(client)]).finally(async () => {
      await Promise.all([worker.stop(), client.close()]);
      await release();
    });
  } catch (error) {
    printError(error, false);
  }
  // A scripted model's server would keep the process alive, so exit once stdout is flushed.
  process.stdout.write('', () => process.exit());
}
