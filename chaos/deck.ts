import { Dice } from './dice.js';
import type { Kind } from './faults.js';

/** Deals a shuffled deck of faults. Each begins in its turn, as soon as its lane is free. */
export async function deal(
  kinds: Kind[],
  size: number,
  seed: string,
  inject: (kind: Kind, dice: Dice) => Promise<void>,
): Promise<void> {
  const lanes = new Map<Kind['lane'], Promise<void>>();
  for (const [place, kind] of new Dice(seed).shuffled(deckOf(kinds, size)).entries()) {
    await lanes.get(kind.lane);
    lanes.set(kind.lane, inject(kind, new Dice(seed, place)));
  }
  await Promise.all(lanes.values());
}

/** One of each kind, and then more in proportion to their shares. */
function deckOf(kinds: Kind[], size: number): Kind[] {
  const cards = kinds.flatMap((kind) =>
    Array.from({ length: size }, (_, dealt) => ({ kind, due: dealt / kind.share })),
  );
  const soonest = cards.sort((a, b) => a.due - b.due).slice(0, size);
  return soonest.map(({ kind }) => kind);
}
