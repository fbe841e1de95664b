// Starts the payment run, shows what its audit found, and asks you to sign it off.

import { setTimeout as sleep } from 'node:timers/promises';
import { confirm } from '../../dist/cli/terminal.js';
import { show } from '../show.js';
import { transfers } from './data.js';
import config from './durable-ptc.config.js';
import type { paymentRun } from './workflows.js';

await show(config, async (client) => {
  const { workflow } = await client.temporal();
  const run = await workflow.start<typeof paymentRun>('paymentRun', { workflowId: 'march', taskQueue: 'durable-ptc' });
  const ended = run.result();

  const findings = () => sleep(250).then(() => run.query('findings'));
  let found: unknown;
  while (!found) found = await Promise.race([ended, findings()]);
  console.log(`The audit found ${JSON.stringify(found)}\nTransfers before the sign-off: ${transfers.length}`);

  if (!process.stdin.isTTY) console.log('There is no terminal to ask, so the example signs off by itself.');
  await run.signal('signOff', !process.stdin.isTTY || (await confirm('Pay the payable ones?')));
  console.log(`Paid: ${(await ended).join(', ') || 'nothing'}\nTransfers in all: ${transfers.length}`);
});
