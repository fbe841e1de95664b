import { setTimeout as sleep } from 'node:timers/promises';
import type { Operation } from './job.js';
import { Operator } from './operator.js';
import { judge } from './verdict.js';
import type { World } from './world.js';

const WITHIN_S = 15;

interface Spot {
  name: string;
  /** Resolves when a worker is stuck there. */
  trap(world: World): Promise<unknown>;
  /** Resolves when work has gone on. */
  resumed(world: World, id: string): Promise<unknown>;
}

async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await condition())) await sleep(25);
}

const inTool = (name: string, operation: Operation): Spot => ({
  name,
  trap: ({ bank }) => bank.next(operation, 'withhold'),
  resumed: ({ bank }) => bank.next(operation),
});

const SPOTS: Spot[] = [
  {
    name: 'a round',
    trap({ api, variant }) {
      const hang = api.inject({
        type: 'hang',
        when: ({ continuation }) => continuation || variant.execution === 'local',
      });
      return until(() => hang.hits > 0);
    },
    resumed({ api }) {
      const before = api.requests.length;
      return until(() => api.requests.length > before);
    },
  },
  inTool('a read', 'look'),
  inTool('an idempotent write', 'reserve'),
  inTool('a transactional write', 'book'),
  {
    ...inTool('a `once` write, until it is in doubt', 'pay'),
    resumed: ({ client }, id) => until(async () => (await client.status(id)).waiting.length > 0),
  },
];

/** Times how soon a second worker goes on after kill -9. True if it is always in time, and no container is lost. */
export async function measureHandOver(world: World): Promise<boolean> {
  const operator = new Operator(world);
  const runs = [];
  let slowest = 0;
  let worker = world.addWorker();
  for (const [index, spot] of SPOTS.entries()) {
    // The run begins with one worker, so it is known which one to kill.
    await worker.ready();
    const trapped = spot.trap(world);
    const { id } = await world.client.start('payments', { account: index }, { id: `account-${index}` });
    await trapped;
    const second = world.addWorker();
    await second.ready();

    const resumed = spot.resumed(world, id);
    const killedAt = performance.now();
    await worker.stop();
    await Promise.race([resumed, sleep(60_000, undefined, { ref: false })]);
    const seconds = (performance.now() - killedAt) / 1000;
    console.log(`${seconds.toFixed(1).padStart(5)} s  in ${spot.name}`);
    slowest = Math.max(slowest, seconds);
    runs.push(await operator.settle(index, AbortSignal.timeout(60_000)));
    worker = second;
  }

  const { repeated, lost, hangs, malformed, wrongAnswers, recoveries } = judge(
    runs,
    await world.effects(),
    world.api.malformed,
  );
  const problems = [repeated, lost, hangs, malformed, wrongAnswers].flat();
  console.log([`The limit is ${WITHIN_S} s. Containers lost: ${recoveries}.`, ...problems].join('\n'));
  return slowest <= WITHIN_S && recoveries === 0 && problems.length === 0;
}
