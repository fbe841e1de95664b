import { digest } from '../base/json.js';
import { RetryableError } from '../base/retry.js';
import type { Settled, TimedResult } from '../base/timeout.js';
import { settle } from '../base/timeout.js';
import { getDeadlineMarginMs } from '../definitions/config.js';
import type { ReadTool, ToolContext } from '../definitions/tool.js';
import type { OpenCall } from '../journal/calls.js';
import { failCallsAtDeadline, recordFailure, settleRead } from '../journal/calls.js';
import { readApprovals } from '../journal/decisions.js';
import { markWaiting } from '../journal/waiting.js';
import type { CallReport } from '../workflows/call-group.js';
import { attemptTool } from './attempt.js';
import { acquirePermit, backOffIfAsked, getRequestedDelayMs } from './backoff.js';
import type { CallContext } from './context.js';
import { enforceResultLimits, rejectionOutcome, resultOutcome } from './outcome.js';
import { attemptNumber, failureOutcome, hasAttemptsLeft, toolRetryDelayMs } from './retries.js';
import type { ValidCall } from './validate.js';
import { validateCall } from './validate.js';

/** Makes one attempt at a read tool's calls. Throws a `RetryableError` if any failed and has attempts left. */
export async function runReads(context: CallContext, tool: ReadTool, calls: OpenCall[]): Promise<CallReport> {
  const prepared = await Promise.all(calls.map((call) => prepareRead(context, tool, call)));
  const reads = prepared.filter((read) => typeof read === 'object');
  const report = prepared.includes('waiting') ? 'waiting' : undefined;
  if (!reads[0]) return report;
  const { call, keyContext } = reads[0];

  const deadline = performance.now() + (call.msLeft ?? Number.POSITIVE_INFINITY);
  const permit = await acquirePermit(context, tool);
  if (typeof permit === 'string') return permit;
  const giveUp = call.failures > 0 ? giveUpAtDeadline(context, call, deadline) : undefined;
  let result: TimedResult<Settled[]>;
  try {
    const idempotencyKey = digest([call.runId, call.seq]);
    const toolContext = { ...keyContext, attempt: attemptNumber(context, call), idempotencyKey };
    const inputs = reads.map(({ input }) => input);
    const run = (signal: AbortSignal) => invoke(tool, inputs, { ...toolContext, signal });
    const interrupt = giveUp ? AbortSignal.any([context.signal, giveUp.signal]) : context.signal;
    result = await attemptTool(context, { tool, call, permit, interrupt }, run);
    // Recorded before the permit is released, so that the next call to get the slot sees the back-off.
    await backOffIfAsked(context, tool, call, result.kind === 'returned' ? result.value : [result]);
  } catch (error) {
    if (!giveUp?.signal.aborted) throw error;
    return report;
  } finally {
    giveUp?.cancel();
    await permit.release();
  }

  const resultAt = (index: number) => (result.kind === 'returned' ? (result.value[index] as Settled) : result);
  const states = await Promise.all(reads.map((read, at) => recordResult(context, tool, read.call, resultAt(at))));
  if (!states.includes('retry')) return states.includes('later') ? 'stopped' : report;
  // Only a running attempt can give up on a call at the deadline, so the next attempt must have started by then.
  const maxDelayMs = canStillReply(context, deadline) ? deadline - performance.now() : Number.POSITIVE_INFINITY;
  throw new RetryableError(
    'The tool failed.',
    Math.min(toolRetryDelayMs(context.config, call.failures + 1), maxDelayMs),
  );
}

/** Returns the call if it may run. Otherwise journals its outcome, or that it waits for approval. */
async function prepareRead(
  context: CallContext,
  tool: ReadTool,
  call: OpenCall,
): Promise<ValidCall | 'settled' | 'waiting'> {
  const { journal } = context;
  const checked = await validateCall(context, tool, call);
  if (!('call' in checked)) return settleRead(journal, call, checked).then(() => 'settled');
  if (!checked.needsApproval) return checked;
  const { approval: decision } = await readApprovals(journal, call);
  if (!decision) return markWaiting(journal, call, 'approval').then(() => 'waiting');
  if (decision.verdict === 'approved') return checked;
  return settleRead(journal, call, rejectionOutcome(decision)).then(() => 'settled');
}

async function invoke(tool: ReadTool, inputs: unknown[], toolContext: ToolContext): Promise<Settled[]> {
  if (tool.run) return Promise.all(inputs.map((input) => settle(() => tool.run(input, toolContext))));
  const outputs = await tool.runBulk(inputs, toolContext);
  if (!Array.isArray(outputs) || outputs.length !== inputs.length) {
    throw new Error(`runBulk must return an array with one output for each of its ${inputs.length} inputs.`);
  }
  return Array.from(outputs, (value) =>
    value instanceof Error ? { kind: 'threw', error: value } : { kind: 'returned', value },
  );
}

/** Journals the result of an attempt. Returns whether the call is settled, is to be retried, or asked to run later. */
async function recordResult(context: CallContext, tool: ReadTool, call: OpenCall, result: TimedResult) {
  if (getRequestedDelayMs(result) > 0) return 'later';
  const returned = result.kind === 'returned';
  const outcome = returned ? await resultOutcome(tool, result.value) : failureOutcome(context, tool, call, result);
  const retry = !returned && outcome.state === 'failed' && hasAttemptsLeft(tool, call.failures + 1);
  if (retry) await recordFailure(context.journal, call, outcome.detail, tool.longRunning ? undefined : outcome.result);
  else await settleRead(context.journal, call, enforceResultLimits(outcome, tool, call.direct));
  return retry ? 'retry' : 'settled';
}

/**
 * At the deadline, fails the pause's open calls if each has already failed an attempt, and aborts the signal.
 * The reply can then go out in time, which keeps the container alive.
 */
function giveUpAtDeadline(context: CallContext, call: OpenCall, deadline: number) {
  if (!canStillReply(context, deadline)) return undefined;
  const controller = new AbortController();
  const timer = setTimeout(async () => {
    const gaveUp = await failCallsAtDeadline(context.journal, call).catch(() => false);
    if (gaveUp) controller.abort(new Error('The pause is at its deadline.'));
  }, deadline - performance.now());
  return { signal: controller.signal, cancel: () => clearTimeout(timer) };
}

/** Whether the pause has a deadline, and a reply could still reach its container. */
function canStillReply({ config }: CallContext, deadline: number): boolean {
  return Number.isFinite(deadline) && performance.now() < deadline + getDeadlineMarginMs(config) / 4;
}
