// What every peer is asked to do: answer `pauses` pauses of `width` look-ups, each with a result of 2 KB.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

export const MODEL = 'claude-opus-5-5';
export const RESULT_BYTES = 2000;

// Results share no text, so that no store can compress them away.
const NOISE = createHash('shake256', { outputLength: 750_000 }).update('noise').digest('base64');

export function recordOf({ id }) {
  const from = (id * 7919) % (NOISE.length - RESULT_BYTES);
  return { id, note: NOISE.slice(from, from + RESULT_BYTES - `{"id":${id},"note":""}`.length) };
}

export async function lookUp(input) {
  if (input.ms) await sleep(input.ms);
  return recordOf(input);
}

/** The stand-in adds up the ids in the results that it gets, and says the sum. */
export function answerTo({ pauses, width }) {
  const calls = pauses * width;
  return String((calls * (calls - 1)) / 2);
}

export const LOOK_UP = {
  name: 'look_up',
  description: 'One record.',
  input_schema: { type: 'object', properties: { id: { type: 'integer' }, ms: { type: 'number' } } },
  allowed_callers: ['code_execution_20260120'],
};

export const CODE_EXECUTION = { type: 'code_execution_20260120', name: 'code_execution' };
