// Starts the payment run, shows what its audit found, and asks you to sign it off.

import { setTimeout as sleep } from 'node:timers/promises';
import { confirm } from '../../dist/cli/terminal.js';
import { runWithWorker } from '../run-with-worker.js';
import { transfers } from './data.js';
import config from './durable-ptc.config.js';
import type { paymentRun } from './workflows.js';

await runWithWorker(config, async (client) => {
  const { workflow } = await client.temporal();
  const run = await workflow.start<typeof paymentRun>('paymentRun', { workflowId: 'march', taskQueue: 'durable-ptc' });
  const ended = run.result();

  const pollFindings = () => sleep(250).then(() => run.query('findings'));
  let findings: unknown;
  while (!findings) findings = await Promise.race([ended, pollFindings()]);
  console.log(`The audit found ${JSON.stringify(findings)}\nTransfers before the sign-off: ${transfers.length}`);

  if (!process.stdin.isTTY) console.log('The input is not a terminal, so the example signs off automatically.');
  await run.signal('signOff', !process.stdin.isTTY || (await confirm('Pay the payable invoices?')));
  console.log(`Paid: ${(await ended).join(', ') || 'nothing'}\nTransfers in all: ${transfers.length}`);
});
