import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from 'durable-ptc';
import { deal } from './deck.js';
import type { Dice } from './dice.js';
import { AT_BOUNDARY, KINDS, type Kind } from './faults.js';
import { Operator } from './operator.js';
import { Sniper } from './sniper.js';
import { judge, type Verdict } from './verdict.js';
import type { World } from './world.js';

export interface Plan {
  seed: number;
  faults: number;
  ledger: boolean;
  /** Ends the faults early. The runs still finish, and are judged. */
  enough: AbortSignal;
}

export interface Report extends Verdict {
  /** How many faults of each kind struck. */
  faults: Record<string, number>;
  boundaries: Record<string, number>;
  resolved: Operator['resolved'];
  retried: number;
  crashes: string[];
}

const PAIR_EVERY_MS = 1500;
const MOST_IN_FLIGHT = 12;
const MOST_EXTRA_HANDS = 3;
/** With no fault striking and no run ending for this long, whatever is unfinished has hung. */
const STILL_MS = 180_000;

/** Keeps runs coming while the faults strike, lets them finish, and judges what came of it. */
export async function storm(world: World, plan: Plan, log: (line: string) => void): Promise<Report> {
  const operator = new Operator(world);
  const faults = Object.fromEntries(KINDS.map(({ name }) => [name, 0]));
  const crashes: string[] = [];
  const preloads = ['boundaries.js', ...(plan.ledger ? [] : ['no-ledger.js'])];
  const workers = [world.addWorker(preloads), world.addWorker(preloads)];
  for (const worker of workers) worker.on('crashed', (pid) => crashes.push(`process ${pid}`));
  const sniper = new Sniper(workers).on('struck', () => count(AT_BOUNDARY));

  const hung = new AbortController();
  const watchdog = setTimeout(() => hung.abort(), STILL_MS);
  const runs: Promise<Run | undefined>[] = [];
  let ended = 0;
  let struck = 0;
  let storming = true;

  function count({ name }: Kind): void {
    faults[name] = (faults[name] ?? 0) + 1;
    watchdog.refresh();
    log(`fault ${++struck} · ${ended} of ${runs.length} runs ended · ${name}`);
  }

  async function inject(kind: Kind, dice: Dice): Promise<void> {
    if (plan.enough.aborted) return;
    await kind.inject({ ...world, operator, sniper, dice });
    if (kind !== AT_BOUNDARY) count(kind);
  }

  async function injectAll(): Promise<void> {
    await deal(KINDS, plan.faults, `${plan.seed}`, inject);
    // Some boundaries are passed only after another fault, so those go on until each boundary has been struck.
    const others = KINDS.filter((kind) => kind !== AT_BOUNDARY);
    for (let hand = 1; struck < plan.faults || (sniper.hasTargets && hand <= MOST_EXTRA_HANDS); hand++) {
      if (plan.enough.aborted) break;
      await deal(others, others.length, `${plan.seed}/${hand}`, inject);
    }
    sniper.holdFire();
  }

  async function settle(account: number): Promise<Run | undefined> {
    const run = await operator.settle(account, hung.signal);
    ended++;
    watchdog.refresh();
    return run;
  }

  const over = injectAll().finally(() => {
    storming = false;
  });
  while (storming && !hung.signal.aborted) {
    if (runs.length - ended < MOST_IN_FLIGHT) runs.push(settle(runs.length), settle(runs.length + 1));
    await Promise.race([over, sleep(PAIR_EVERY_MS)]);
  }
  const results = await Promise.all(runs);
  clearTimeout(watchdog);

  // A worker that is still at work could yet repeat an effect, so they go before the count.
  await Promise.all(workers.map((worker) => worker.stop()));
  const verdict = judge(results, await world.effects(), world.api.malformed);
  if (storming) verdict.hangs.push(`fault ${struck + 1} found no work to strike`);
  const { resolved, retried } = operator;
  return { ...verdict, faults, boundaries: Object.fromEntries(sniper.strikes), resolved, retried, crashes };
}
