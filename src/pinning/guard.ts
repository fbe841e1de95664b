import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import type { Job } from '../definitions/job.js';
import { contractOf, toolsOf } from '../definitions/job-tools.js';
import { describeTie, findTies, type Tie } from './hard-coded.js';
import { fieldLine, type Origin, readHeader } from './header.js';
import { CONSTANT_MARK, inspectScript } from './inspect.js';

/** What a script is good for, judged by its text as it stands, so that an edit counts at once. */
export interface ScriptAnalysis {
  origin: Origin | undefined;
  readsInput: boolean;
  readsDate: boolean;
  ties: Tie[];
}

// A worker asks once for each item of a batch.
const scopes = new LRUCache<string, ScriptAnalysis>({ max: 32, memoMethod: (script) => analyzeScript(script) });
const contracts = new WeakMap<Job, Map<string, string>>();

export function analyzeScript(script: string): ScriptAnalysis {
  const origin = readHeader(script);
  const { unmarked, names } = inspectScript(script);
  const ties = origin ? findTies(unmarked, origin) : [];
  return { origin, readsInput: names.has('job_input'), readsDate: names.has('as_of'), ties };
}

/** A prompt that takes `{ asOf }` may have given Claude the date, which it can write into a script in any form. */
export function isDated({ prompt }: Job): boolean {
  return typeof prompt === 'function' && prompt.length > 1;
}

/**
 * Refuses a script that would, in silence, do another run's work. The job and the date are checked here, and
 * what the script would see as `job_input` by the function that this gives.
 */
export function guardPinned(script: string, job: Job, asOf: Date): (input: unknown) => void {
  const { origin, readsInput, readsDate, ties } = scopes.memo(script);
  if (origin) checkJob(origin, job);
  refuse(ties.find((tie) => tie.to === 'date' && !asOf.toISOString().startsWith(tie.period)));
  const day = origin?.as_of.slice(0, 'YYYY-MM-DD'.length);
  if (day && isDated(job) && !readsDate && !asOf.toISOString().startsWith(day)) {
    throw new UsageError(
      `The prompt of job "${job.name}" takes the date, and the pinned script does not read as_of, so it is good only for ${day}. Edit it to read as_of.`,
    );
  }

  const first = digest(origin ? origin.input : {});
  return (input) => {
    refuse(ties.find((tie) => tie.to === 'input' && hasChanged(origin?.input, input, tie.path)));
    if (readsInput || digest(input) === first) return;
    const only = origin ? `only for the input of run "${origin.run}"` : 'only for a run with no input';
    throw new UsageError(
      `The pinned script does not read job_input, so it is good ${only}. Edit it to read job_input.`,
    );
  };
}

function refuse(tie: Tie | undefined): void {
  if (!tie) return;
  const otherwise = `If it is right for every run, end that line with "${CONSTANT_MARK}".`;
  throw new UsageError(`The pinned script was written for another ${tie.to}. ${describeTie(tie)} ${otherwise}`);
}

function checkJob(origin: Origin, job: Job): void {
  if (origin.job !== job.name) {
    throw new UsageError(
      `The pinned script was written for job "${origin.job}". If it is right for this job too, put this in its header: ${fieldLine('job', job.name)}`,
    );
  }
  const callable = contracts.get(job) ?? contractsOf(job);
  contracts.set(job, callable);
  for (const [name, pinned] of Object.entries(origin.tools)) {
    const now = callable.get(name);
    if (!now) throw new UsageError(`The pinned script calls ${name}, which job "${job.name}" does not offer to code.`);
    if (now === pinned) continue;
    throw new UsageError(
      `The schema or effect of ${name} has changed since the script was pinned. Pin a new run, or review the script and put this in its header: ${fieldLine(`tool ${name}`, now)}`,
    );
  }
}

function contractsOf(job: Job): Map<string, string> {
  const callable = toolsOf({ ...job, execution: 'local' }).filter(({ callers }) => callers !== 'direct');
  return new Map(callable.map((tool) => [tool.name, contractOf(tool)]));
}

/** A list counts whole: a script that spells out its elements would skip one that has been added. */
function hasChanged(first: unknown, now: unknown, [key, ...rest]: string[]): boolean {
  if (key === undefined || Array.isArray(first)) return !isDeepStrictEqual(first, now);
  return hasChanged(Object(first)[key], Object(now)[key], rest);
}
