import { digest } from '../base/json.js';
import { callDigest } from '../definitions/ids.js';
import type { Run } from '../definitions/run.js';
import { readRunRecords } from '../journal/report-queries.js';
import { diffFindings } from '../report/changes.js';
import { extractFindings } from '../report/findings.js';
import { msBetween } from '../report/timeline.js';
import type { ClientContext } from './context.js';
import { cancelRun, startRun, waitForRun } from './runs.js';
import type { WaitOptions } from './wait.js';

/** Aborting `signal` cancels the current run, since half a comparison is of no use. */
export type CompareOptions = Pick<WaitOptions, 'signal' | 'onProgress'>;

/** `ms` is the run's duration, from when a worker started to execute it. */
export type MeasuredRun = Run & { ms: number };

/** `reordered` means equal except for the order of rows. `unknown` means that a run has no result to compare. */
export type Agreement = 'same' | 'reordered' | 'different' | 'unknown';

export interface Comparison {
  job: string;
  programmatic: MeasuredRun;
  direct: MeasuredRun;
  outputs: Agreement;
  /** Whether the two runs would have done the same writes, in any order. */
  writes: Exclude<Agreement, 'reordered'>;
  /** Whether the responses came from the emulator, in which case every figure is an estimate. */
  estimated: boolean;
}

/** The two runs are sequential, so that they do not compete for the worker or for a tool's limits. */
export async function compare(context: ClientContext, job: string, input: unknown, options: CompareOptions) {
  const runOptions = { dryRun: true, pinned: false, asOf: new Date() } as const;
  const measure = async (direct: boolean) => {
    options.signal?.throwIfAborted();
    const id = await startRun(context, job, input, { ...runOptions, direct });
    const run = await waitForRun(context, id, options).catch(async (error) => {
      await cancelRun(context, id);
      throw error;
    });
    const [{ startedAt = null, endedAt = null, emulated = false } = {}] = await readRunRecords(context.journal, id);
    return { run: { ...run, ms: startedAt && endedAt ? msBetween(startedAt, endedAt) : 0 }, emulated };
  };
  const [programmatic, direct] = [await measure(false), await measure(true)];
  return {
    job,
    programmatic: programmatic.run,
    direct: direct.run,
    outputs: compareOutputs(programmatic.run, direct.run),
    writes: compareWrites(programmatic.run, direct.run),
    estimated: programmatic.emulated || direct.emulated,
  };
}

function compareOutputs(first: Run, second: Run): Agreement {
  if (first.output === null || second.output === null) return 'unknown';
  if (digest(first.output) === digest(second.output)) return 'same';
  const differences = diffFindings(extractFindings(first.output), extractFindings(second.output), () => true);
  return differences.facts.length + differences.new.length + differences.gone.length === 0 ? 'reordered' : 'different';
}

function compareWrites(...runs: [Run, Run]): Comparison['writes'] {
  if (runs.some(({ status }) => status === 'failed' || status === 'cancelled')) return 'unknown';
  // A write that is requested twice is done once, so duplicates are ignored.
  const [first, second] = runs.map(({ skippedWrites }) => [...new Set(skippedWrites.map(callDigest))].sort().join());
  return first === second ? 'same' : 'different';
}
