import { messageOf, UsageError } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { formatBytes } from '../base/sizes.js';
import { describeIssues } from '../base/validation.js';
import type { Job } from './job.js';
import { SIZE_LIMITS } from './size-limits.js';

/** Validates an input and returns it as plain JSON, as the journal stores it. A missing input becomes `{}`. */
export function validateJobInput(job: Job, rawInput: unknown): unknown {
  const text = serializeInput(rawInput ?? {});
  if (Buffer.byteLength(text) > SIZE_LIMITS.jobInput) {
    throw new UsageError(`The input is over ${formatBytes(SIZE_LIMITS.jobInput)}. Let a tool fetch the data instead.`);
  }
  const input: unknown = JSON.parse(text);
  parseJobInput(job, input);
  return input;
}

function serializeInput(rawInput: unknown): string {
  try {
    // A bigint would lose digits when parsed back as a number. JSON.stringify throws on a bigint, and toJson does not.
    JSON.stringify(rawInput);
    return toJson(rawInput);
  } catch (error) {
    throw new UsageError(`The input must be plain JSON. ${messageOf(error)}`);
  }
}

export function parseJobInput(job: Job, input: unknown): unknown {
  const parsed = job.input?.safeParse(input) ?? { data: input, error: undefined };
  if (!parsed.error) return parsed.data;
  const expectsDate = parsed.error.issues.some((issue) => issue.code === 'invalid_type' && issue.expected === 'date');
  const hint = expectsDate ? '. An input travels as JSON, so a date needs z.coerce.date()' : '';
  throw new UsageError(`The input does not fit job "${job.name}". ${describeIssues(parsed.error)}${hint}`);
}

/** Returns the value of a script's `job_input`: the input with the schema's defaults applied, as plain JSON. */
export function toScriptInput(job: Job, input: unknown): unknown {
  const parsed = parseJobInput(job, input);
  try {
    return JSON.parse(toJson(parsed));
  } catch {
    // The schema transformed the input into a value that JSON cannot represent.
    return input;
  }
}
