import { LRUCache } from 'lru-cache';
import { digestOf, type History } from './history.js';
import type { Setup } from './setup.js';

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** An image or a PDF is billed by its pixels and pages, not by the length of its encoding. */
const ATTACHMENT = 'x'.repeat(6400);

/** Four characters a token. */
export function estimateTokens(value: unknown): number {
  const json = JSON.stringify(value, (key, field) =>
    key === 'source' && field?.type === 'base64' ? ATTACHMENT : field,
  );
  return Math.ceil(json.length / 4);
}

/** Remembers which prompts were sent with caching on, to split a later one into read and written tokens. */
export class PromptCache {
  readonly #prefixes = new LRUCache<string, true>({ max: 50_000 });

  /** Stores the prompt, and returns how many of its tokens were there already. */
  write(setup: Setup, history: History | undefined): number {
    const key = (prefix: History | undefined) => setup.fingerprint + digestOf(prefix);
    let prefix = history;
    while (prefix && !this.#prefixes.get(key(prefix))) prefix = prefix.previous;
    this.#prefixes.set(key(history), true);
    return prefix ? setup.tokens + prefix.tokens : 0;
  }
}
