import { activityInfo, log } from '@temporalio/activity';
import { isToolError, messageOf } from '../../definitions/errors.js';
import { callId } from '../../definitions/names.js';
import { negative, type Outcome } from '../../definitions/outcome.js';
import type { Tool } from '../../definitions/tool.js';
import type { OpenCall } from '../../journal/calls.js';
import type { Attempted } from './attempt.js';

export type Fault = Exclude<Attempted, { kind: 'returned' }>;

/** What a call comes to if this attempt is its last. Only a `ToolError`'s text may reach Claude. */
export function broken(call: OpenCall, fault: Fault): Outcome {
  if (fault.kind === 'threw' && isToolError(fault.error)) return negative('declined', fault.error.message);
  const id = callId(call.runId, call.seq);
  const [kind, detail] =
    fault.kind === 'threw' ? ['threw an exception', messageOf(fault.error)] : ['timed out', 'The attempt timed out.'];
  log.warn(`A tool ${kind}`, { run: call.runId, call: id, tool: call.tool, attempt: attemptOf(call) });
  return negative('failed', `${call.tool} ${kind}. Reference: ${id}`, detail);
}

/** An attempt that ended in a crash is known to Temporal alone. */
export function attemptOf(call: OpenCall): number {
  return Math.max(call.failures + 1, activityInfo().attempt);
}

export function attemptsOf(tool: Tool): number {
  return tool.attempts ?? 3;
}
