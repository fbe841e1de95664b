import { draw } from '../examples/random.js';

/** Choices that follow from their labels. Each fault has dice of its own, so the order in which they strike is no matter. */
export class Dice {
  readonly #labels: (string | number)[];
  #throws = 0;

  constructor(...labels: (string | number)[]) {
    this.#labels = labels;
  }

  upTo(most: number): number {
    return draw(0, most, ...this.#labels, this.#throws++);
  }

  pick<const Choice>(choices: readonly Choice[]): Choice {
    return choices[this.upTo(choices.length - 1)] as Choice;
  }

  shuffled<Item>(items: Item[]): Item[] {
    const placed = items.map((item) => ({ item, place: this.upTo(1_000_000) }));
    return placed.sort((a, b) => a.place - b.place).map(({ item }) => item);
  }
}
