import { Clock } from './clock.js';
import { Containers, type Stats } from './containers.js';
import { Files } from './files.js';
import type { Settings } from './settings.js';
import { Threads } from './threads.js';
import { PromptCache } from './usage.js';

/** All that the emulated API remembers between requests. */
export function createState(settings: Settings) {
  const clock = new Clock(settings);
  const stats: Stats = {
    containersMade: 0,
    containersExpired: 0,
    containersKilled: 0,
    containersAlive: 0,
    cellsRun: 0,
    cellsLost: 0,
    calls: 0,
    resends: 0,
  };
  const containers = new Containers(settings, clock, stats);
  return { settings, clock, stats, containers, threads: new Threads(), files: new Files(), cache: new PromptCache() };
}

export type State = ReturnType<typeof createState>;
