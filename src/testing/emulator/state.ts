import { Clock } from './clock.js';
import { ContainerPool, INITIAL_STATS } from './container-pool.js';
import { FaultInjector } from './faults.js';
import { FileStore } from './files.js';
import { PromptCache } from './prompt-cache.js';
import { RateLimiter } from './rate-limiter.js';
import type { LoggedRequest } from './request-log.js';
import type { Settings } from './settings.js';
import { ThreadStore } from './threads.js';

/** Everything that the emulator keeps between requests. */
export class EmulatorState {
  readonly requests: LoggedRequest[] = [];
  readonly malformed: LoggedRequest[] = [];
  readonly stats = { ...INITIAL_STATS };
  readonly faults = new FaultInjector();
  readonly rateLimiter = new RateLimiter();
  readonly threads = new ThreadStore();
  readonly files = new FileStore();
  readonly promptCache = new PromptCache();
  readonly clock: Clock;
  readonly containers: ContainerPool;

  constructor(readonly settings: Settings) {
    this.clock = new Clock(settings);
    this.containers = new ContainerPool(settings, this.clock, this.stats);
  }
}
