import type { Settings } from './settings.js';

/** The emulated API's clock, which shows real time plus the time that a test has skipped. */
export class Clock {
  #skippedMs = 0;

  constructor(private readonly settings: Settings) {}

  now(): number {
    return Date.now() + this.#skippedMs;
  }

  /** Converts a duration in emulated time to real time. */
  toRealMs(durationMs: number): number {
    return durationMs / this.settings.timeScale;
  }

  advance(durationMs: number): void {
    this.#skippedMs += this.toRealMs(durationMs);
  }
}
