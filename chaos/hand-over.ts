import { setTimeout as sleep } from 'node:timers/promises';
import { checkResults } from './check-results.js';
import type { Operation } from './job.js';
import { Operator } from './operator.js';
import type { Testbed } from './testbed.js';

const MAX_HAND_OVER_SECONDS = 15;

interface BlockedWork {
  workerPid: number | undefined;
  invoice?: string;
}

/** A point in a run at which its worker is killed. */
interface KillPoint {
  name: string;
  /** Resolves when a worker is blocked at this point. */
  blockWorker(testbed: Testbed): Promise<BlockedWork>;
  /** Resolves when another worker has taken over the blocked work. */
  waitForHandOver(testbed: Testbed, runId: string, blocked: BlockedWork): Promise<unknown>;
}

async function waitUntil(condition: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await condition())) await sleep(25);
}

const duringToolCall = (name: string, operation: Operation): KillPoint => ({
  name,
  blockWorker: ({ bank }) => bank.nextRequest(operation, 'hang'),
  async waitForHandOver({ bank }, _, { invoice }) {
    // Other calls of the same pause may also reach the bank, so this waits for the blocked invoice.
    while ((await bank.nextRequest(operation)).invoice !== invoice);
  },
});

const KILL_POINTS: KillPoint[] = [
  {
    name: 'a round',
    // The API cannot tell which worker sent a request, so this point is tested first, while only one worker runs.
    async blockWorker({ api, settings, workers }) {
      const isLocal = settings.execution === 'local';
      const hang = api.inject({ type: 'hang', when: ({ continuation }) => continuation || isLocal });
      await waitUntil(() => hang.hits > 0);
      return { workerPid: workers[0]?.pid };
    },
    waitForHandOver({ api }) {
      const requestsBefore = api.requests.length;
      return waitUntil(() => api.requests.length > requestsBefore);
    },
  },
  duringToolCall('a read', 'get_amount'),
  duringToolCall('an idempotent write', 'reserve'),
  duringToolCall('a transactional write', 'book'),
  {
    ...duringToolCall('a `once` write, until it is in doubt', 'pay'),
    waitForHandOver: ({ client }, runId) => waitUntil(async () => (await client.status(runId)).waiting.length > 0),
  },
];

/** Times the hand-over to a second worker after kill -9. Returns true if none is too slow and every run is correct. */
export async function measureHandOver(testbed: Testbed): Promise<boolean> {
  const operator = new Operator(testbed);
  const runs = [];
  let maxSeconds = 0;
  await testbed.addWorker().waitUntilReady();
  for (const [index, point] of KILL_POINTS.entries()) {
    if (index > 0) await testbed.addWorker().waitUntilReady();
    const blocking = point.blockWorker(testbed);
    const { id } = await testbed.client.start('payments', { account: index }, { id: `account-${index}` });
    const blocked = await blocking;
    if (index === 0) await testbed.addWorker().waitUntilReady();

    const handedOver = point.waitForHandOver(testbed, id, blocked);
    const killedAt = performance.now();
    await testbed.workers.find(({ pid }) => pid === blocked.workerPid)?.stop();
    await Promise.race([handedOver, sleep(60_000, undefined, { ref: false })]);
    const seconds = (performance.now() - killedAt) / 1000;
    console.log(`${seconds.toFixed(1).padStart(5)} s  in ${point.name}`);
    maxSeconds = Math.max(maxSeconds, seconds);
    runs.push(await operator.runToEnd(index, AbortSignal.timeout(60_000)));
  }

  const results = checkResults(runs, await testbed.listEffects(), testbed.api.malformed);
  const problems = [results.repeated, results.lost, results.hangs, results.malformed, results.wrongAnswers].flat();
  console.log(`The limit is ${MAX_HAND_OVER_SECONDS} s. Containers lost: ${results.recoveries}.`);
  for (const problem of problems) console.log(problem);
  return maxSeconds <= MAX_HAND_OVER_SECONDS && results.recoveries === 0 && problems.length === 0;
}
