/** This budget is divided among a pool's items, so a small pool is searched in full and a large one in linear time. */
const COMPARISON_BUDGET = 250_000;

/** A pool of items, indexed by token, so that a similar item can be found without comparing every item. */
export class TokenIndex<Item> {
  readonly #all: Set<Item>;
  readonly #byToken = new Map<string, Set<Item>>();
  readonly #maxTries: number;

  constructor(
    items: Item[],
    private readonly tokensOf: (item: Item) => string[],
  ) {
    this.#all = new Set(items);
    this.#maxTries = Math.max(25, COMPARISON_BUDGET / items.length);
    for (const item of items) {
      for (const token of tokensOf(item)) this.#byToken.set(token, (this.#byToken.get(token) ?? new Set()).add(item));
    }
  }

  /** Removes an item that `matches`, and returns whether it found one. */
  take(similarTo: Item, matches: (item: Item) => boolean): boolean {
    const groups = this.tokensOf(similarTo).flatMap((token) => this.#byToken.get(token) ?? []);
    const [rarest = new Set<Item>(), ...others] = groups.filter(({ size }) => size > 0).sort((a, b) => a.size - b.size);
    // Try the items that share all the tokens, then those that share the rarest token, then any item.
    for (const candidates of [intersect(rarest, others), rarest, this.#all]) {
      let tries = 0;
      for (const item of candidates) {
        if (++tries > this.#maxTries) break;
        if (!matches(item)) continue;
        this.#all.delete(item);
        for (const token of this.tokensOf(item)) this.#byToken.get(token)?.delete(item);
        return true;
      }
    }
    return false;
  }
}

function* intersect<Item>(items: Set<Item>, others: Set<Item>[]): Iterable<Item> {
  for (const item of items) if (others.every((other) => other.has(item))) yield item;
}
