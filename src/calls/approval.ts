import type { Outcome } from '../journal/calls.js';
import type { Decision } from '../journal/decisions.js';
import { errorOutcome } from './outcome.js';

/** What Claude is told of a person's no. */
export function rejection({ reason }: Decision): Outcome {
  return errorOutcome('declined', `A person rejected this call${reason ? `: ${reason}` : '.'}`);
}
