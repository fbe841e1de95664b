import { messageOf } from '../base/errors.js';
import type { TimedResult } from '../base/timeout.js';
import type { Config } from '../definitions/config.js';
import { getDeadlineMarginMs } from '../definitions/config.js';
import { callId } from '../definitions/ids.js';
import type { Tool } from '../definitions/tool.js';
import { isToolError } from '../definitions/tool-error.js';
import type { OpenCall, Outcome } from '../journal/calls.js';
import type { CallContext } from './context.js';
import { errorOutcome } from './outcome.js';

/** The user's code threw or timed out. */
export type AttemptFailure = Exclude<TimedResult, { kind: 'returned' }>;

/** The call's outcome if this attempt is its last. An exception may hold secrets, so Claude gets only a reference. */
export function failureOutcome(context: CallContext, tool: Tool, call: OpenCall, failure: AttemptFailure): Outcome {
  if (failure.kind === 'threw' && isToolError(failure.error)) {
    const { message, expected = tool.effect === 'read' } = failure.error;
    return { ...errorOutcome('declined', message), unexpected: !expected };
  }
  const id = callId(call.runId, call.seq);
  const what = failure.kind === 'threw' ? 'threw an exception' : 'timed out';
  const detail = failure.kind === 'threw' ? messageOf(failure.error) : 'The attempt timed out.';
  const attempt = attemptNumber(context, call);
  context.log.warn(`A tool ${what}`, { run: call.runId, call: id, tool: call.tool, attempt });
  return errorOutcome('failed', `${call.tool} ${what}. Reference: ${id}`, detail);
}

/** The journal counts the attempts that failed. Only Temporal counts those that ended in a crash. */
export function attemptNumber({ attempt }: CallContext, call: OpenCall): number {
  return Math.max(call.failures + 1, attempt);
}

export function hasAttemptsLeft(tool: Tool, attemptsMade: number): boolean {
  return attemptsMade < (tool.attempts ?? 3);
}

/** The delay after a tool has failed: about 1 s, then 8 s, then 30 s. A shorter call window shortens it. */
export function toolRetryDelayMs(config: Config, failures: number): number {
  const maxMs = Math.min(30_000, Math.max(1500, getDeadlineMarginMs(config)));
  return withJitter(Math.min((maxMs / 30) * 8 ** (failures - 1), maxMs));
}

/** The delay after any other failure: about 0.5 s, doubling up to 10 s. A shorter call window shortens it. */
export function retryDelayMs(config: Config, failures: number): number {
  const firstMs = Math.min(500, Math.max(50, getDeadlineMarginMs(config) / 60));
  return withJitter(Math.min(firstMs * 2 ** (failures - 1), firstMs * 20));
}

function withJitter(ms: number): number {
  return ms * (0.75 + Math.random() / 2);
}
