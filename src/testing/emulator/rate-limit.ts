import { ApiError } from './api-error.js';
import type { State } from './state.js';

/** A token bucket that holds one second's requests. */
export class RateLimit {
  #used = 0;
  #at = 0;

  constructor(private readonly state: Pick<State, 'settings' | 'clock'>) {}

  /** Counts a request or refuses it, and returns the headers that tell what is left. */
  admit(): Record<string, string> {
    const { rateLimit } = this.state.settings;
    if (rateLimit === Infinity) return {};
    const now = this.state.clock.now();
    this.#used = Math.max(0, this.#used - ((now - this.#at) / 1000) * rateLimit);
    this.#at = now;
    if (this.#used + 1 > rateLimit) {
      throw new ApiError(429, `This request would exceed the limit of ${rateLimit} requests a second.`, {
        retryAfter: 1,
      });
    }
    this.#used++;
    return {
      'anthropic-ratelimit-requests-limit': String(rateLimit * 60),
      'anthropic-ratelimit-requests-remaining': String(Math.floor(rateLimit - this.#used)),
      'anthropic-ratelimit-requests-reset': new Date(now + (this.#used / rateLimit) * 1000).toISOString(),
    };
  }
}
