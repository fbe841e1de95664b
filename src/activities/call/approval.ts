import { negative, type Outcome } from '../../definitions/outcome.js';
import type { Decision } from '../../journal/decisions.js';

/** What Claude is told of a person's no. */
export function rejection({ reason }: Decision): Outcome {
  return negative('declined', `A person rejected this call${reason ? `: ${reason}` : '.'}`);
}
