import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault } from 'durable-ptc/testing';
import type { Dice } from './dice.js';
import type { Operator } from './operator.js';
import type { Sniper } from './sniper.js';
import type { Worker } from './worker.js';
import type { World } from './world.js';

export interface Scene extends World {
  dice: Dice;
  operator: Operator;
  sniper: Sniper;
}

export interface Kind {
  name: string;
  /** Its share of 200 faults. */
  share: number;
  /** Faults in one lane come one after another. Those in different lanes overlap. */
  lane: 'workers' | 'services' | 'requests';
  /** Resolves once the fault has struck. */
  inject(scene: Scene): Promise<unknown>;
}

const OPERATIONS = ['look', 'reserve', 'pay', 'book'] as const;
/** Past the heartbeat's timeout (6 s), the hold on a key (7 s), the tool's timeout (7.5 s) and the workflow task's (10 s). */
const FREEZE_MS = 12_000;

/** Unlike the others, it may strike long after it is dealt. */
export const AT_BOUNDARY: Kind = {
  name: 'kill -9 at a commit boundary',
  share: 64,
  lane: 'workers',
  inject: ({ sniper }) => sniper.shoot(),
};

/** The quick ones come first, since a deck too small for one of each is taken from the top. */
export const KINDS: Kind[] = [
  { name: 'lost response to a payment', share: 10, lane: 'requests', inject: ({ bank }) => bank.next('pay', 'drop') },
  {
    name: 'lost response to another tool',
    share: 10,
    lane: 'requests',
    inject: ({ bank, dice }) => bank.next(dice.pick(['look', 'reserve', 'book']), 'drop'),
  },
  { name: '429', share: 12, lane: 'requests', inject: (scene) => strike(scene, { status: 429, retryAfter: 0.3 }) },
  { name: '529', share: 12, lane: 'requests', inject: (scene) => strike(scene, { status: 529 }) },
  {
    name: 'cut stream',
    share: 22,
    lane: 'requests',
    inject: (scene) =>
      strike(scene, scene.dice.pick([{ type: 'cut' }, { type: 'cut', cleanly: true }, { type: 'stream_error' }])),
  },
  { name: 'lost API response', share: 22, lane: 'requests', inject: (scene) => strike(scene, { type: 'lost' }) },
  { name: 'dead container', share: 18, lane: 'requests', inject: killContainer },
  AT_BOUNDARY,
  { name: 'kill -9 at a random moment', share: 12, lane: 'workers', inject: killAtRandom },
  { name: 'worker frozen and thawed', share: 4, lane: 'workers', inject: freeze },
  {
    name: 'PostgreSQL restarted',
    share: 8,
    lane: 'services',
    async inject({ services, bank, dice }) {
      await bank.next(dice.pick(OPERATIONS));
      await services.restartPostgres(dice.pick(['SIGQUIT', 'SIGINT']), dice.upTo(2000));
    },
  },
  {
    name: 'Temporal restarted',
    share: 6,
    lane: 'services',
    async inject({ services, bank, dice }) {
      await bank.next(dice.pick(OPERATIONS));
      await services.restartTemporal(dice.upTo(2000));
    },
  },
];

/** Whatever is unknown about the real API is read anew at each fault. */
async function strike({ api, dice }: Scene, fault: Fault): Promise<void> {
  api.configure({
    resend: dice.pick(['replay', 'reject', 'unavailable', 'rerun']),
    deadContainer: dice.pick(['sse_error', '404', '500', 'unavailable']),
  });
  const injection = api.inject(fault);
  while (injection.hits === 0) await sleep(20);
}

/** A local run's container is its sandbox, which is a child of the worker. */
async function killContainer(scene: Scene): Promise<void> {
  if (scene.variant.execution === 'hosted') return strike(scene, { type: 'dead_container' });
  for (let killed = false; !killed; ) {
    await scene.bank.next(scene.dice.pick(OPERATIONS), 'answer', ({ worker }) => {
      const { stdout, error } = spawnSync('pgrep', ['-o', '-P', String(worker)], { encoding: 'utf8' });
      if (error) throw error;
      killed = Number(stdout) > 0 && spawnSync('kill', ['-9', stdout.trim()]).status === 0;
    });
  }
}

/** The worker that makes the next call of a seeded kind, with both workers up. `strike` comes while it is in the tool. */
async function busyWorker({ workers, bank, dice }: Scene, strike?: (worker: Worker) => void): Promise<Worker> {
  await Promise.all(workers.map((worker) => worker.ready()));
  let busy: Worker | undefined;
  while (!busy) {
    await bank.next(dice.pick(OPERATIONS), 'answer', (request) => {
      busy = workers.find(({ pid }) => pid === request.worker);
      if (busy) strike?.(busy);
    });
  }
  return busy;
}

async function killAtRandom(scene: Scene): Promise<void> {
  const worker = await busyWorker(scene);
  await sleep(scene.dice.upTo(300));
  await worker.kill();
}

async function freeze(scene: Scene): Promise<void> {
  scene.operator.frozenWorkers++;
  const worker = await busyWorker(scene, (busy) => busy.signal('SIGSTOP'));
  await sleep(FREEZE_MS);
  worker.signal('SIGCONT');
  // Long enough for it to send what it was about to, or to find that it has timed out.
  sleep(3000).then(() => scene.operator.frozenWorkers--);
}
