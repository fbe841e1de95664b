import { tryAgain } from '../activities/supervised.js';
import { digest } from '../base/json.js';
import { type Settled, settle, type TimedResult } from '../base/timeout.js';
import { deadlineMarginOf, toolTimeoutOf } from '../definitions/config.js';
import type { ReadTool, ToolContext } from '../definitions/tool.js';
import type { Workshop } from '../engine/context.js';
import { failCallsAtDeadline, type OpenCall, recordFailure, settleRead } from '../journal/calls.js';
import { readApproval } from '../journal/decisions.js';
import { markWaiting } from '../journal/waiting.js';
import type { CallReport } from '../workflows/protocol.js';
import { rejection } from './approval.js';
import { attemptTool } from './attempt.js';
import { backoffMs } from './backoff.js';
import { attemptOf, attemptsOf, broken } from './faults.js';
import { enforceResultLimits, resultOutcome } from './outcome.js';
import type { Admitted } from './validate.js';

/** Makes one attempt at some reads, and asks Temporal for another if any of them has attempts left. */
export async function performReads(
  shop: Workshop,
  tool: ReadTool,
  reads: Admitted[],
  signal: AbortSignal,
): Promise<CallReport> {
  const gates = await Promise.all(reads.map((read) => (read.needsApproval ? passApproval(shop, read.call) : 'passed')));
  const cleared = reads.filter((_, index) => gates[index] === 'passed');
  const report = gates.includes('waiting') ? 'waiting' : undefined;
  const call = cleared[0]?.call;
  if (!call) return report;

  const deadline = performance.now() + (call.msLeft ?? Number.POSITIVE_INFINITY);
  const ticket = await shop.throttle.admit(tool);
  if (!ticket) return 'throttled';
  const watch = call.failures > 0 ? watchDeadline(shop, call, deadline) : undefined;
  const timeoutMs = toolTimeoutOf(tool, shop.config);
  let tried: TimedResult<Settled[]>;
  try {
    const context = {
      runId: call.runId,
      asOf: call.asOf,
      attempt: attemptOf(call),
      idempotencyKey: digest([call.runId, call.seq]),
    };
    const run = (own: AbortSignal) =>
      invoke(
        tool,
        cleared.map(({ input }) => input),
        { ...context, signal: own },
      );
    const interrupt = watch ? AbortSignal.any([signal, watch.signal]) : signal;
    tried = await attemptTool({ tool, call, ticket, timeoutMs, interrupt }, run);
  } catch (error) {
    if (!watch?.signal.aborted) throw error;
    return report;
  } finally {
    watch?.cancel();
    await ticket.release();
  }

  const unsettled = await Promise.all(
    cleared.map((read, index) =>
      conclude(shop, tool, read.call, tried.kind === 'returned' ? (tried.value[index] as Settled) : tried),
    ),
  );
  if (!unsettled.includes(true)) return report;
  // The next attempt must have begun by the deadline, to be there to give the call up.
  const untilDeadline = deadline - performance.now();
  const wait = backoffMs(shop.config, call.failures + 1);
  throw tryAgain('The tool failed.', isInTime(shop, deadline) ? Math.min(wait, untilDeadline) : wait);
}

async function passApproval({ journal }: Workshop, call: OpenCall): Promise<'passed' | 'waiting' | 'rejected'> {
  const decision = await readApproval(journal, call);
  if (decision?.verdict === 'approved') return 'passed';
  await (decision ? settleRead(journal, call, rejection(decision)) : markWaiting(journal, call, 'approval'));
  return decision ? 'rejected' : 'waiting';
}

async function invoke(tool: ReadTool, inputs: unknown[], context: ToolContext): Promise<Settled[]> {
  if (tool.run) return Promise.all(inputs.map((input) => settle(() => tool.run(input, context))));
  const outputs = await tool.runBulk(inputs, context);
  if (!Array.isArray(outputs) || outputs.length !== inputs.length) {
    throw new Error(`runBulk must return an array with one output for each of its ${inputs.length} inputs.`);
  }
  return Array.from(outputs, (value) =>
    value instanceof Error ? { kind: 'threw', error: value } : { kind: 'returned', value },
  );
}

/** Journals what an attempt came to. True if the call is still open. */
async function conclude({ journal }: Workshop, tool: ReadTool, call: OpenCall, tried: TimedResult): Promise<boolean> {
  const outcome = tried.kind === 'returned' ? await resultOutcome(tool, tried.value) : broken(call, tried);
  const again = tried.kind !== 'returned' && outcome.state === 'failed' && call.failures + 1 < attemptsOf(tool);
  if (again) await recordFailure(journal, call, outcome.detail, tool.longRunning ? undefined : outcome.result);
  else await settleRead(journal, call, enforceResultLimits(outcome, tool, call.direct));
  return again;
}

/** At the deadline, gives up the pause's open calls if each has had a full attempt. That keeps the container. */
function watchDeadline(
  shop: Workshop,
  call: OpenCall,
  deadline: number,
): { signal: AbortSignal; cancel(): void } | undefined {
  if (!isInTime(shop, deadline)) return undefined;
  const givenUp = new AbortController();
  const timer = setTimeout(async () => {
    if (await failCallsAtDeadline(shop.journal, call).catch(() => false))
      givenUp.abort(new Error('The pause is at its deadline.'));
  }, deadline - performance.now());
  return { signal: givenUp.signal, cancel: () => clearTimeout(timer) };
}

/** Whether there is a deadline, and a reply could still reach the container. */
function isInTime({ config }: Workshop, deadline: number): boolean {
  return Number.isFinite(deadline) && performance.now() < deadline + deadlineMarginOf(config) / 4;
}
