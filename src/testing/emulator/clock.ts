import type { Settings } from './settings.js';

/** The API's clock: the machine's, plus whatever a test has skipped. */
export class Clock {
  #skipped = 0;

  constructor(private readonly settings: Settings) {}

  now(): number {
    return Date.now() + this.#skipped;
  }

  /** How long a duration of the API lasts on this machine. */
  scaled(duration: number): number {
    return duration / this.settings.timeScale;
  }

  advance(duration: number): void {
    this.#skipped += this.scaled(duration);
  }
}
