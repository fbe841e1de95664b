import { messageOf, UsageError } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { formatBytes } from '../base/sizes.js';
import { describeIssues } from '../base/validation.js';
import type { Job } from './job.js';
import { SIZE_LIMITS } from './size-limits.js';

/** The input as the journal keeps it: plain JSON that the job's schema accepts. No input is an empty object. */
export function validateJobInput(job: Job, given: unknown): unknown {
  const text = inputText(given ?? {});
  if (Buffer.byteLength(text) > SIZE_LIMITS.jobInput) {
    throw new UsageError(`The input is over ${formatBytes(SIZE_LIMITS.jobInput)}. Let a tool fetch the data instead.`);
  }
  const input: unknown = JSON.parse(text);
  parseJobInput(job, input);
  return input;
}

function inputText(given: unknown): string {
  try {
    // Read back as a number, a bigint would lose digits. JSON.stringify refuses one.
    JSON.stringify(given);
    return toJson(given);
  } catch (error) {
    throw new UsageError(`The input must be plain JSON. ${messageOf(error)}`);
  }
}

export function parseJobInput(job: Job, input: unknown): unknown {
  const parsed = job.input?.safeParse(input) ?? { data: input, error: undefined };
  if (!parsed.error) return parsed.data;
  const wantsDate = parsed.error.issues.some((issue) => issue.code === 'invalid_type' && issue.expected === 'date');
  const hint = wantsDate ? '. An input travels as JSON, so a date needs z.coerce.date()' : '';
  throw new UsageError(`The input does not fit job "${job.name}". ${describeIssues(parsed.error)}${hint}`);
}

/** The input as a script sees it: with the schema's defaults, and as JSON. */
export function scriptInputOf(job: Job, input: unknown): unknown {
  const parsed = parseJobInput(job, input);
  try {
    return JSON.parse(toJson(parsed));
  } catch {
    // The schema made something of it that JSON cannot hold.
    return input;
  }
}
