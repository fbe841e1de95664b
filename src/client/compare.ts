import { digest } from '../base/json.js';
import { callDigest } from '../definitions/ids.js';
import type { Run } from '../definitions/run.js';
import { readRunRecords } from '../journal/report-queries.js';
import { differencesOf } from '../report/changes.js';
import { findingsOf } from '../report/findings.js';
import { msBetween } from '../report/timeline.js';
import type { ClientContext } from './context.js';
import { cancelRun, startRun } from './runs.js';
import { type WaitOptions, waitForRun } from './wait.js';

/** An aborted `signal` cancels the run that is under way, since half a comparison is worth nothing. */
export type CompareOptions = Pick<WaitOptions, 'signal' | 'onProgress'>;

/** `ms` runs from when a worker took the run up. */
export type MeasuredRun = Run & { ms: number };

/** `reordered` is the same but for the order of rows. It is `unknown` where a run has nothing to compare. */
export type Agreement = 'same' | 'reordered' | 'different' | 'unknown';

export interface Comparison {
  job: string;
  programmatic: MeasuredRun;
  direct: MeasuredRun;
  outputs: Agreement;
  /** Of the writes that each would have done, in any order. */
  writes: Exclude<Agreement, 'reordered'>;
  /** Whether the emulator played the model, which makes every figure an estimate. */
  estimated: boolean;
}

/** One after the other, so that neither waits for a tool's limits or the worker on the other's account. */
export async function compare(
  desk: ClientContext,
  job: string,
  input: unknown,
  options: CompareOptions,
): Promise<Comparison> {
  const terms = { dryRun: true, pinned: false, asOf: new Date() } as const;
  const measure = async (direct: boolean) => {
    options.signal?.throwIfAborted();
    const id = await startRun(desk, job, input, { ...terms, direct });
    const run = await waitForRun(desk, id, options).catch(async (error) => {
      await cancelRun(desk, id);
      throw error;
    });
    const [{ startedAt = null, endedAt = null, emulated = false } = {}] = await readRunRecords(desk.journal, id);
    return { run: { ...run, ms: startedAt && endedAt ? msBetween(startedAt, endedAt) : 0 }, emulated };
  };
  const [programmatic, direct] = [await measure(false), await measure(true)];
  return {
    job,
    programmatic: programmatic.run,
    direct: direct.run,
    outputs: outputsOf(programmatic.run, direct.run),
    writes: writesOf(programmatic.run, direct.run),
    estimated: programmatic.emulated || direct.emulated,
  };
}

function outputsOf(one: Run, other: Run): Agreement {
  if (one.output === null || other.output === null) return 'unknown';
  if (digest(one.output) === digest(other.output)) return 'same';
  const differences = differencesOf(findingsOf(one.output), findingsOf(other.output), () => true);
  return differences.facts.length + differences.new.length + differences.gone.length === 0 ? 'reordered' : 'different';
}

function writesOf(...runs: [Run, Run]): Comparison['writes'] {
  if (runs.some(({ status }) => status === 'failed' || status === 'cancelled')) return 'unknown';
  // The same write asked for twice is done once.
  const [one, other] = runs.map(({ skippedWrites }) => [...new Set(skippedWrites.map(callDigest))].sort().join());
  return one === other ? 'same' : 'different';
}
