// Refuses to run a pinned script for a job, input or date that it was not written for.

import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import type { Job } from '../definitions/job.js';
import { computeToolContract, getJobTools } from '../definitions/job-tools.js';
import { describeHardCodedValue, findHardCodedValues, type HardCodedValue } from './hard-coded-values.js';
import { CONSTANT_MARKER, inspectScript } from './inspect-script.js';
import { formatHeaderLine, parseHeader, type ScriptHeader } from './script-header.js';

type ScriptAnalysis = ReturnType<typeof analyzeScript>;

// These are cached because a worker checks the same script for every item of a batch.
const analyses = new LRUCache<string, ScriptAnalysis>({ max: 32, memoMethod: (script) => analyzeScript(script) });
const contractsByJob = new WeakMap<Job, Map<string, string>>();

/** Finds how a script depends on a run's input and date. It uses only the text, so an edit takes effect at once. */
export function analyzeScript(script: string) {
  const header = parseHeader(script);
  const { unmarkedLiterals, namesRead } = inspectScript(script);
  const hardCoded = header ? findHardCodedValues(unmarkedLiterals, header) : [];
  return { header, readsInput: namesRead.has('job_input'), readsDate: namesRead.has('as_of'), hardCoded };
}

/** A prompt that takes `{ asOf }` may have told Claude the date, and Claude could have hard-coded it in any format. */
export function promptTakesDate({ prompt }: Job): boolean {
  return typeof prompt === 'function' && prompt.length > 1;
}

/** Throws if the script was written for another job or date. Returns a function that checks a `job_input` likewise. */
export function createGuard(script: string, job: Job, asOf: Date): (input: unknown) => void {
  const { header, readsInput, readsDate, hardCoded } = analyses.memo(script);
  if (header) checkJobAndTools(header, job);
  refuseIfFound(hardCoded.find((value) => value.source === 'date' && !asOf.toISOString().startsWith(value.period)));
  const pinnedDay = header?.as_of.slice(0, 'YYYY-MM-DD'.length);
  if (pinnedDay && promptTakesDate(job) && !readsDate && !asOf.toISOString().startsWith(pinnedDay)) {
    throw new UsageError(
      `The prompt of job "${job.name}" takes the date, and the pinned script does not read as_of, so it is valid only for ${pinnedDay}. Edit it to read as_of.`,
    );
  }

  const pinnedInputDigest = digest(header ? header.input : {});
  return (input) => {
    refuseIfFound(hardCoded.find((value) => value.source === 'input' && differsAt(value.path, header?.input, input)));
    if (readsInput || digest(input) === pinnedInputDigest) return;
    const validFor = header ? `the input of run "${header.run}"` : 'a run with no input';
    throw new UsageError(
      `The pinned script does not read job_input, so it is valid only for ${validFor}. Edit it to read job_input.`,
    );
  };
}

function refuseIfFound(value: HardCodedValue | undefined): void {
  if (!value) return;
  const advice = `${describeHardCodedValue(value)} If it is right for every run, end that line with "${CONSTANT_MARKER}".`;
  throw new UsageError(`The pinned script was written for another ${value.source}. ${advice}`);
}

function checkJobAndTools(header: ScriptHeader, job: Job): void {
  if (header.job !== job.name) {
    throw new UsageError(
      `The pinned script was written for job "${header.job}". If it is right for this job too, put this in its header: ${formatHeaderLine('job', job.name)}`,
    );
  }
  const contracts = contractsByJob.get(job) ?? computeCallableContracts(job);
  contractsByJob.set(job, contracts);
  for (const [name, pinnedContract] of Object.entries(header.tools)) {
    const contract = contracts.get(name);
    if (!contract) {
      throw new UsageError(`The pinned script calls ${name}, which job "${job.name}" does not offer to code.`);
    }
    if (contract === pinnedContract) continue;
    throw new UsageError(
      `The schema or effect of ${name} has changed since the script was pinned. Pin a new run, or review the script and put this in its header: ${formatHeaderLine(`tool ${name}`, contract)}`,
    );
  }
}

function computeCallableContracts(job: Job): Map<string, string> {
  const callable = getJobTools({ ...job, execution: 'local' }).filter(({ callers }) => callers !== 'direct');
  return new Map(callable.map((tool) => [tool.name, computeToolContract(tool)]));
}

/** An array on the path is compared whole, because a script that hard-codes its elements would miss an added one. */
function differsAt([key, ...rest]: string[], pinned: unknown, current: unknown): boolean {
  if (key === undefined || Array.isArray(pinned)) return !isDeepStrictEqual(pinned, current);
  return differsAt(rest, Object(pinned)[key], Object(current)[key]);
}
