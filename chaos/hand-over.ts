import { setTimeout as sleep } from 'node:timers/promises';
import type { Operation } from './job.js';
import { Operator } from './operator.js';
import { judge } from './verdict.js';
import type { World } from './world.js';

const WITHIN_S = 15;

interface Stuck {
  worker: number | undefined;
  invoice?: string;
}

interface Spot {
  name: string;
  /** Resolves when a worker is stuck there. */
  trap(world: World): Promise<Stuck>;
  /** Resolves when work has gone on. */
  resumed(world: World, id: string, stuck: Stuck): Promise<unknown>;
}

async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await condition())) await sleep(25);
}

const inTool = (name: string, operation: Operation): Spot => ({
  name,
  trap: ({ bank }) => bank.next(operation, 'withhold'),
  async resumed({ bank }, _, { invoice }) {
    // Other calls of the pause may be on their way too.
    while ((await bank.next(operation)).invoice !== invoice);
  },
});

const SPOTS: Spot[] = [
  {
    name: 'a round',
    // The API cannot tell which worker has asked, so this comes first, while there is only one.
    async trap({ api, variant, workers }) {
      const hang = api.inject({
        type: 'hang',
        when: ({ continuation }) => continuation || variant.execution === 'local',
      });
      await until(() => hang.hits > 0);
      return { worker: workers[0]?.pid };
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
  await world.addWorker().ready();
  for (const [index, spot] of SPOTS.entries()) {
    if (index > 0) await world.addWorker().ready();
    const trapped = spot.trap(world);
    const { id } = await world.client.start('payments', { account: index }, { id: `account-${index}` });
    const stuck = await trapped;
    if (index === 0) await world.addWorker().ready();

    const resumed = spot.resumed(world, id, stuck);
    const killedAt = performance.now();
    await world.workers.find(({ pid }) => pid === stuck.worker)?.stop();
    await Promise.race([resumed, sleep(60_000, undefined, { ref: false })]);
    const seconds = (performance.now() - killedAt) / 1000;
    console.log(`${seconds.toFixed(1).padStart(5)} s  in ${spot.name}`);
    slowest = Math.max(slowest, seconds);
    runs.push(await operator.settle(index, AbortSignal.timeout(60_000)));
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
