import { ApiError } from './api-error.js';

/** A token bucket that holds one second's worth of requests. */
export class RateLimiter {
  #used = 0;
  #updatedAt = 0;

  /** Counts a request and returns the rate limit headers. Throws a 429 if the request is over the limit. */
  admit(perSecond: number, now: number): Record<string, string> {
    if (perSecond === Infinity) return {};
    this.#used = Math.max(0, this.#used - ((now - this.#updatedAt) / 1000) * perSecond);
    this.#updatedAt = now;
    if (this.#used + 1 > perSecond) {
      const message = `This request would exceed the limit of ${perSecond} requests a second.`;
      throw new ApiError(429, message, { retryAfter: 1 });
    }
    this.#used++;
    return {
      'anthropic-ratelimit-requests-limit': String(perSecond * 60),
      'anthropic-ratelimit-requests-remaining': String(Math.floor(perSecond - this.#used)),
      'anthropic-ratelimit-requests-reset': new Date(now + (this.#used / perSecond) * 1000).toISOString(),
    };
  }
}
