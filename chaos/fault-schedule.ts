import type { FaultKind } from './faults.js';
import { SeededRandom } from './seeded-random.js';

/** Injects `count` faults in an order that the seed decides. Each waits for the previous fault with the same target. */
export async function runFaultSchedule(
  kinds: FaultKind[],
  count: number,
  seed: string,
  inject: (kind: FaultKind, random: SeededRandom) => Promise<void>,
): Promise<void> {
  const latestByTarget = new Map<FaultKind['target'], Promise<void>>();
  for (const [position, kind] of new SeededRandom(seed).shuffle(chooseFaults(kinds, count)).entries()) {
    await latestByTarget.get(kind.target);
    // Each fault has its own generator, so its settings do not depend on the timing of other faults.
    latestByTarget.set(kind.target, inject(kind, new SeededRandom(seed, position)));
  }
  await Promise.all(latestByTarget.values());
}

/** Returns `count` faults: one of each kind first, then more in proportion to the weights. */
function chooseFaults(kinds: FaultKind[], count: number): FaultKind[] {
  const ranked = kinds.flatMap((kind) => Array.from({ length: count }, (_, n) => ({ kind, rank: n / kind.weight })));
  const chosen = ranked.sort((a, b) => a.rank - b.rank).slice(0, count);
  return chosen.map(({ kind }) => kind);
}
