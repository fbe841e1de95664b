// A workload has `pauses` pauses, each with `callsPerPause` calls. A call takes `ms` milliseconds and returns 2 KB.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

export const MODEL = 'claude-opus-5-5';
export const RESULT_BYTES = 2000;

// Each result is a different slice of random text, so that no database can compress the results.
const RANDOM_TEXT = createHash('shake256', { outputLength: 750_000 }).update('noise').digest('base64');

export function buildRecord({ id }) {
  const offset = (id * 7919) % (RANDOM_TEXT.length - RESULT_BYTES);
  return { id, note: RANDOM_TEXT.slice(offset, offset + RESULT_BYTES - `{"id":${id},"note":""}`.length) };
}

export async function lookUp(input) {
  if (input.ms) await sleep(input.ms);
  return buildRecord(input);
}

/** The mock API answers with the sum of the ids in all the results that it has received. */
export function expectedAnswer({ pauses, callsPerPause }) {
  const calls = pauses * callsPerPause;
  return String((calls * (calls - 1)) / 2);
}

export const LOOK_UP_TOOL = {
  name: 'look_up',
  description: 'One record.',
  input_schema: { type: 'object', properties: { id: { type: 'integer' }, ms: { type: 'number' } } },
  allowed_callers: ['code_execution_20260120'],
};

export const CODE_EXECUTION_TOOL = { type: 'code_execution_20260120', name: 'code_execution' };
