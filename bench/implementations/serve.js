import { randomUUID } from 'node:crypto';
import { expectedAnswer } from '../workload.js';

/** Runs each workload that the parent process sends, checks the answers, and replies with the time, CPU and memory. */
export function serveWorkloads(run) {
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ runs = 1, ...workload }) => {
    const ids = Array.from({ length: runs }, () => randomUUID());
    const startedAt = performance.now();
    const answers = await Promise.all(ids.map((id) => run(workload, id)));
    const ms = performance.now() - startedAt;
    const wrong = answers.find((answer) => answer !== expectedAnswer(workload));
    if (wrong !== undefined) throw new Error(`The answer should be ${expectedAnswer(workload)}, and was: ${wrong}`);
    const { user, system } = process.cpuUsage();
    const memory = { rssMb: process.memoryUsage.rss() / 1e6, peakMb: process.resourceUsage().maxRSS * 1.024e-3 };
    process.send({ ms, cpuMs: (user + system) / 1000, ids, ...memory });
  });
  process.send('ready');
}
