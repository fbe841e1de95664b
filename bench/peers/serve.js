import { randomUUID } from 'node:crypto';
import { answerTo } from '../work.js';

/** Makes this process a peer: it does the work that its parent sends, checks the answers, and says how long it took and what it has used so far. */
export function serve(run) {
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ runs = 1, ...work }) => {
    const ids = Array.from({ length: runs }, () => randomUUID());
    const began = performance.now();
    const answers = await Promise.all(ids.map((id) => run(work, id)));
    const ms = performance.now() - began;
    const wrong = answers.find((answer) => answer !== answerTo(work));
    if (wrong !== undefined) throw new Error(`The answer should be ${answerTo(work)}, and was: ${wrong}`);
    const { user, system } = process.cpuUsage();
    const memory = { rssMb: process.memoryUsage.rss() / 1e6, peakMb: process.resourceUsage().maxRSS * 1.024e-3 };
    process.send({ ms, cpuMs: (user + system) / 1000, ids, ...memory });
  });
  process.send('ready');
}
