import { proxyActivities } from '@temporalio/workflow';
import { proxyJobs } from 'durable-ptc/workflows';

const { runJob, runBatch } = proxyJobs();
const { greet } = proxyActivities({ startToCloseTimeout: '1m' });

/** Doubles `n` in a run. Then a batch doubles each of the two integers that follow the result. */
export async function doubling(n, options = {}) {
  const { output } = await runJob('job', { n }, { stage: 'first', ...options });
  const { doubled } = output as any;
  const batch = await runBatch('job', [{ n: doubled + 1 }, { n: doubled + 2 }], { stage: 'second', ...options });
  const outputs = [];
  for await (const item of batch.results()) outputs.push(item.output);
  return outputs;
}

export async function greeting(n) {
  return greet((await runJob('job', { n })).output);
}

export async function oneRun(job, input, options = {}) {
  return (await runJob(job, input, options)).text;
}
