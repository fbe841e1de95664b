import { activityInfo, log } from '@temporalio/activity';
import { messageOf } from '../base/errors.js';
import type { TimedResult } from '../base/timeout.js';
import { callId } from '../definitions/ids.js';
import type { Tool } from '../definitions/tool.js';
import { isToolError } from '../definitions/tool-error.js';
import type { OpenCall, Outcome } from '../journal/calls.js';
import { errorOutcome } from './outcome.js';

export type Fault = Exclude<TimedResult, { kind: 'returned' }>;

/** What a call comes to if this attempt is its last. Only a `ToolError`'s text may reach Claude. */
export function broken(call: OpenCall, fault: Fault): Outcome {
  if (fault.kind === 'threw' && isToolError(fault.error)) return errorOutcome('declined', fault.error.message);
  const id = callId(call.runId, call.seq);
  const [kind, detail] =
    fault.kind === 'threw' ? ['threw an exception', messageOf(fault.error)] : ['timed out', 'The attempt timed out.'];
  log.warn(`A tool ${kind}`, { run: call.runId, call: id, tool: call.tool, attempt: attemptOf(call) });
  return errorOutcome('failed', `${call.tool} ${kind}. Reference: ${id}`, detail);
}

/** An attempt that ended in a crash is known to Temporal alone. */
export function attemptOf(call: OpenCall): number {
  return Math.max(call.failures + 1, activityInfo().attempt);
}

export function attemptsOf(tool: Tool): number {
  return tool.attempts ?? 3;
}
