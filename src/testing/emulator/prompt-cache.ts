import { LRUCache } from 'lru-cache';
import { type BlockNode, computeDigest } from './block-list.js';
import type { ModelConfig } from './model-config.js';

/** Remembers which prompts were sent with caching on, so that later prompts can be billed as cache reads and writes. */
export class PromptCache {
  readonly #prefixes = new LRUCache<string, true>({ max: 50_000 });

  /** Stores the prompt, and returns how many of its tokens were already cached. */
  store(config: ModelConfig, lastBlock: BlockNode | undefined): number {
    const cacheKey = (prefix: BlockNode | undefined) => config.fingerprint + computeDigest(prefix);
    let prefix = lastBlock;
    while (prefix && !this.#prefixes.get(cacheKey(prefix))) prefix = prefix.previous;
    this.#prefixes.set(cacheKey(lastBlock), true);
    return prefix ? config.tokens + prefix.tokens : 0;
  }
}
