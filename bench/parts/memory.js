import { figure, repeat } from '../statistics.js';

/** The resident size of a new process that holds both the worker and the client. */
export async function memory(arena) {
  const wide = await arena.startPeer('durable-ptc');
  const { peakMb, ms } = await wide.do({ pauses: 1, width: 10_000 });
  await wide.stop();

  const busy = await arena.startPeer('durable-ptc');
  const sizes = await repeat(100, async () => (await busy.do({ runs: 20, pauses: 1, width: 5 })).rssMb);
  await busy.stop();
  return {
    table: [
      ['worker memory', 'MB'],
      [`peak for one pause of 10,000 calls (${figure(ms / 1000)} s)`, figure(peakMb)],
      ['after 100, 500, 1,000 and 2,000 runs', [4, 24, 49, 99].map((wave) => figure(sizes[wave])).join(', ')],
    ],
  };
}
