import { condition, defineQuery, defineSignal, setHandler } from '@temporalio/workflow';
import { proxyJobs } from 'durable-ptc/workflows';
import type config from './durable-ptc.config.js';

const { runJob, runBatch } = proxyJobs<typeof config>();

/** Audits the invoices, waits indefinitely for a person to sign off, then pays. Returns the transfer references. */
export async function paymentRun(): Promise<string[]> {
  let findings: unknown;
  setHandler(defineQuery('findings'), () => findings);
  const { output } = await runJob('audit');
  findings = output;

  let approved: boolean | undefined;
  setHandler(defineSignal<[boolean]>('signOff'), (answer) => {
    approved = answer;
  });
  await condition(() => approved !== undefined);
  if (!approved) return [];

  const payments = await runBatch('pay', output.payable);
  const references = [];
  for await (const item of payments.results()) if (item.output) references.push(item.output.reference);
  return references;
}
