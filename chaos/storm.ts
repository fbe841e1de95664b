import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from 'durable-ptc';
import { Dice } from './dice.js';
import { KINDS, type Kind, type Scene } from './faults.js';
import { Operator } from './operator.js';
import { judge, type Verdict } from './verdict.js';
import type { World } from './world.js';

export interface Plan {
  seed: number;
  faults: number;
  ledger: boolean;
}

export interface Report extends Verdict {
  /** How many faults of each kind struck. */
  faults: Record<string, number>;
  boundaries: Record<string, number>;
  resolved: Operator['resolved'];
  crashes: string[];
}

const PAIR_EVERY_MS = 1500;
const MOST_IN_FLIGHT = 24;
/** With no fault striking and no run ending for this long, whatever is unfinished has hung. */
const STILL_MS = 120_000;

/** Keeps runs coming while the faults strike, lets them finish, and judges what came of it. */
export async function storm(world: World, plan: Plan, log: (line: string) => void): Promise<Report> {
  const operator = new Operator(world);
  const boundaries = new Map<string, number>();
  const faults = Object.fromEntries(KINDS.map(({ name }) => [name, 0]));
  const crashes: string[] = [];
  for (let count = 0; count < 2; count++) {
    world
      .addWorker(['boundaries.js', ...(plan.ledger ? [] : ['no-ledger.js'])])
      .on('passed', (name) => boundaries.set(name, boundaries.get(name) ?? 0))
      .on('struck', (name) => boundaries.set(name, (boundaries.get(name) ?? 0) + 1))
      .on('crashed', (pid) => crashes.push(`process ${pid}`));
  }

  const hung = new AbortController();
  const watchdog = setTimeout(() => hung.abort(), STILL_MS);
  const runs: Promise<Run | undefined>[] = [];
  let ended = 0;
  let struck = 0;
  let storming = true;

  async function inject(kind: Kind, place: number): Promise<void> {
    const scene: Scene = { ...world, operator, boundaries, dice: new Dice(plan.seed, place) };
    await kind.inject(scene);
    faults[kind.name] = (faults[kind.name] ?? 0) + 1;
    watchdog.refresh();
    log(`fault ${++struck} · ${ended} of ${runs.length} runs ended · ${kind.name}`);
  }

  async function settle(account: number): Promise<Run | undefined> {
    const run = await operator.settle(account, hung.signal);
    ended++;
    // New runs that end must not hide a fault that never strikes.
    if (!storming) watchdog.refresh();
    return run;
  }

  await Promise.all(world.workers.map((worker) => worker.ready()));
  const over = deal(deckOf(plan), inject).finally(() => {
    storming = false;
  });
  while (storming && !hung.signal.aborted) {
    if (runs.length - ended < MOST_IN_FLIGHT) runs.push(settle(runs.length), settle(runs.length + 1));
    await Promise.race([over, sleep(PAIR_EVERY_MS)]);
  }
  const results = await Promise.all(runs);
  clearTimeout(watchdog);

  // A worker that is still at work could yet repeat an effect, so they go before the count.
  await Promise.all(world.workers.map((worker) => worker.stop()));
  const verdict = judge(results, await world.effects(), world.api.malformed);
  if (storming) verdict.hangs.push(`fault ${struck + 1} found no work to strike`);
  return { ...verdict, faults, boundaries: Object.fromEntries(boundaries), resolved: operator.resolved, crashes };
}

/** Each kind in proportion to its share, and at least once. */
function deckOf({ seed, faults }: Plan): Kind[] {
  const cards = KINDS.flatMap((kind) =>
    Array.from({ length: faults }, (_, dealt) => ({ kind, due: dealt / kind.share })),
  );
  const due = cards.sort((a, b) => a.due - b.due).slice(0, faults);
  return new Dice(seed).shuffled(due.map(({ kind }) => kind));
}

/** Each fault begins in the deck's order, as soon as its lane is free. */
async function deal(deck: Kind[], inject: (kind: Kind, place: number) => Promise<void>): Promise<void> {
  const lanes = new Map<Kind['lane'], Promise<void>>();
  for (const [place, kind] of deck.entries()) {
    await lanes.get(kind.lane);
    lanes.set(kind.lane, inject(kind, place));
  }
  await Promise.all(lanes.values());
}
