import type { Config } from '../definitions/config.js';
import type { Journal } from '../journal/journal.js';
import type { Telemetry } from '../telemetry/metrics.js';
import type { ToolRegistry } from './registry.js';
import type { RunInputs } from './run-inputs.js';
import type { Throttle } from './throttle.js';

/** What running a tool needs from the worker, during one attempt of an activity. */
export interface CallContext extends Telemetry {
  config: Config;
  journal: Journal;
  tools: ToolRegistry;
  throttle: Throttle;
  runInputs: RunInputs;
  /** The number of the activity's attempt, from 1. */
  attempt: number;
  /** Aborts when the run must stop or the worker shuts down. */
  signal: AbortSignal;
  /** Signals a run's workflow to read the journal again. */
  wakeRun(id: string): Promise<void>;
}
