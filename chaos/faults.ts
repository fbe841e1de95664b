import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault } from 'durable-ptc/testing';
import type { CommitKiller } from './commit-killer.js';
import type { Operator } from './operator.js';
import type { SeededRandom } from './seeded-random.js';
import type { Testbed } from './testbed.js';
import type { Worker } from './worker.js';

interface FaultContext extends Testbed {
  random: SeededRandom;
  operator: Operator;
  commitKiller: CommitKiller;
}

export interface FaultKind {
  name: string;
  /** About how many of every 200 faults are of this kind. */
  weight: number;
  /** Faults with the same target are injected one at a time. Faults with different targets overlap. */
  target: 'workers' | 'services' | 'requests';
  /** Resolves once the fault has happened. */
  inject(context: FaultContext): Promise<unknown>;
}

const OPERATIONS = ['get_amount', 'reserve', 'pay', 'book'] as const;
/** This exceeds a key's lease (7 s) and the timeouts of the heartbeat (6 s), tool (7.5 s) and workflow task (10 s). */
const FREEZE_MS = 12_000;

/** Unlike the other faults, this one may happen long after its `inject` has resolved. */
export const KILL_AT_COMMIT: FaultKind = {
  name: 'kill -9 at a commit boundary',
  weight: 64,
  target: 'workers',
  inject: ({ commitKiller }) => commitKiller.requestKill(),
};

const apiFault = (fault: Fault) => (context: FaultContext) => failApiRequest(context, fault);

/** The quick faults come first. If --faults is less than the number of kinds, only the first kinds are used. */
export const FAULT_KINDS: FaultKind[] = [
  { name: 'lost response to a payment', weight: 10, target: 'requests', inject: dropPaymentResponse },
  { name: 'lost response to another tool', weight: 10, target: 'requests', inject: dropOtherToolResponse },
  { name: '429', weight: 12, target: 'requests', inject: apiFault({ status: 429, retryAfter: 0.3 }) },
  { name: '529', weight: 12, target: 'requests', inject: apiFault({ status: 529 }) },
  { name: 'cut stream', weight: 22, target: 'requests', inject: cutStream },
  { name: 'lost API response', weight: 22, target: 'requests', inject: apiFault({ type: 'lost' }) },
  { name: 'dead container', weight: 18, target: 'requests', inject: killContainer },
  KILL_AT_COMMIT,
  { name: 'kill -9 at a random moment', weight: 12, target: 'workers', inject: killAtRandomMoment },
  { name: 'worker frozen and resumed', weight: 4, target: 'workers', inject: freezeWorker },
  { name: 'PostgreSQL restarted', weight: 8, target: 'services', inject: restartPostgres },
  { name: 'Temporal restarted', weight: 6, target: 'services', inject: restartTemporal },
];

function dropPaymentResponse({ bank }: FaultContext) {
  return bank.nextRequest('pay', 'drop');
}

function dropOtherToolResponse({ bank, random }: FaultContext) {
  return bank.nextRequest(random.pick(['get_amount', 'reserve', 'book']), 'drop');
}

/** Makes the next API request fail. Where the real API's behaviour is unknown, each fault picks one possibility. */
async function failApiRequest({ api, random }: FaultContext, fault: Fault): Promise<void> {
  api.configure({
    resend: random.pick(['replay', 'reject', 'unavailable', 'rerun']),
    deadContainer: random.pick(['sse_error', '404', '500', 'unavailable']),
  });
  const injection = api.inject(fault);
  while (injection.hits === 0) await sleep(20);
}

function cutStream(context: FaultContext): Promise<void> {
  const faults: Fault[] = [{ type: 'cut' }, { type: 'cut', cleanly: true }, { type: 'stream_error' }];
  return failApiRequest(context, context.random.pick(faults));
}

/** A local run's container is its sandbox, which is a child process of the worker. */
async function killContainer(context: FaultContext): Promise<void> {
  if (context.settings.execution === 'hosted') return failApiRequest(context, { type: 'dead_container' });
  for (let killed = false; !killed; ) {
    await context.bank.nextRequest(context.random.pick(OPERATIONS), 'respond', ({ workerPid }) => {
      const { stdout, error } = spawnSync('pgrep', ['-o', '-P', String(workerPid)], { encoding: 'utf8' });
      if (error) throw error;
      killed = Number(stdout) > 0 && spawnSync('kill', ['-9', stdout.trim()]).status === 0;
    });
  }
}

/** Once both workers are ready, returns the next worker to call a random tool. `duringCall` runs inside that call. */
async function nextBusyWorker({ workers, bank, random }: FaultContext, duringCall?: (worker: Worker) => void) {
  await Promise.all(workers.map((worker) => worker.waitUntilReady()));
  let busyWorker: Worker | undefined;
  while (!busyWorker) {
    await bank.nextRequest(random.pick(OPERATIONS), 'respond', ({ workerPid }) => {
      busyWorker = workers.find(({ pid }) => pid === workerPid);
      if (busyWorker) duringCall?.(busyWorker);
    });
  }
  return busyWorker;
}

async function killAtRandomMoment(context: FaultContext): Promise<void> {
  const worker = await nextBusyWorker(context);
  await sleep(context.random.intUpTo(300));
  await worker.kill();
}

async function freezeWorker(context: FaultContext): Promise<void> {
  context.operator.frozenWorkers++;
  const worker = await nextBusyWorker(context, (busyWorker) => busyWorker.signal('SIGSTOP'));
  await sleep(FREEZE_MS);
  worker.signal('SIGCONT');
  // The worker needs a moment to send its pending request, or to notice that the call has timed out.
  sleep(3000).then(() => context.operator.frozenWorkers--);
}

async function restartPostgres({ services, bank, random }: FaultContext): Promise<void> {
  await bank.nextRequest(random.pick(OPERATIONS));
  await services.restartPostgres(random.pick(['SIGQUIT', 'SIGINT']), random.intUpTo(2000));
}

async function restartTemporal({ services, bank, random }: FaultContext): Promise<void> {
  await bank.nextRequest(random.pick(OPERATIONS));
  await services.restartTemporal(random.intUpTo(2000));
}
