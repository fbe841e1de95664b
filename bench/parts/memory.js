import { collectSamples, formatNumber } from '../statistics.js';

/** Measures the resident size of a new process that runs both the worker and the client. */
export async function measureMemory({ startImplementation }) {
  const forOneRun = await startImplementation('durable-ptc');
  const { peakMb, ms } = await forOneRun.run({ pauses: 1, callsPerPause: 10_000 });
  await forOneRun.stop();

  const forManyRuns = await startImplementation('durable-ptc');
  const samples = await collectSamples(100, () => forManyRuns.run({ runs: 20, pauses: 1, callsPerPause: 5 }));
  const sizes = [100, 500, 1000, 2000].map((runs) => formatNumber(samples[runs / 20 - 1].rssMb));
  const rows = [
    [`peak for one pause of 10,000 calls (${formatNumber(ms / 1000)} s)`, formatNumber(peakMb)],
    ['after 100, 500, 1,000 and 2,000 runs', sizes.join(', ')],
  ];
  return { header: ['worker memory', 'MB'], rows };
}
