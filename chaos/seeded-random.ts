import { seededInt } from '../examples/random.js';

/** A random number generator that always produces the same sequence for the same seed. */
export class SeededRandom {
  readonly #seed: (string | number)[];
  #counter = 0;

  constructor(...seed: (string | number)[]) {
    this.#seed = seed;
  }

  intUpTo(max: number): number {
    return seededInt(0, max, ...this.#seed, this.#counter++);
  }

  pick<const Choice>(choices: readonly Choice[]): Choice {
    return choices[this.intUpTo(choices.length - 1)] as Choice;
  }

  shuffle<Item>(items: Item[]): Item[] {
    const keyed = items.map((item) => ({ item, sortKey: this.intUpTo(1_000_000) }));
    return keyed.sort((a, b) => a.sortKey - b.sortKey).map(({ item }) => item);
  }
}
