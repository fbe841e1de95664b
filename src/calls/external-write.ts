import { RetryableError } from '../base/retry.js';
import { getToolTimeoutMs } from '../definitions/config.js';
import type { WriteTool } from '../definitions/tool.js';
import type { Outcome } from '../journal/calls.js';
import { recordFailure, settleWrite } from '../journal/calls.js';
import type { Claim } from '../journal/ledger.js';
import {
  claimEffect,
  completeEffect,
  declineEffect,
  markEffectInDoubt,
  setEffectLease,
  undoAttempt,
} from '../journal/ledger.js';
import { attemptTool } from './attempt.js';
import { backOffIfAsked } from './backoff.js';
import type { CallContext } from './context.js';
import { Lease } from './lease.js';
import { wakeRunsWaitingOn } from './on-waiting.js';
import { enforceResultLimits, resultOutcome } from './outcome.js';
import { failureOutcome, hasAttemptsLeft, toolRetryDelayMs } from './retries.js';
import type { Permit } from './throttle.js';
import type { ValidCall } from './validate.js';

/** If claiming took longer, the worker may have been frozen and lost its lease, so the claim is made again. */
const MAX_CLAIM_AGE_MS = 1000;

/**
 * Makes one attempt at a write to another system, which cannot be rolled back. The claim is committed before the tool
 * runs, so after any crash the ledger shows that the write may have happened. Returns true if this attempt has
 * settled the call. Otherwise the call may still be open, and the caller must read it again.
 */
export async function attemptExternalWrite(
  context: CallContext,
  tool: Exclude<WriteTool, { effect: 'transactional' }>,
  { call, input, keyContext }: ValidCall,
  claim: Claim,
  permit: Permit,
): Promise<boolean> {
  const { journal, config } = context;
  const claimedAt = performance.now();
  const attempt = await claimEffect(journal, call, claim);
  if (attempt === undefined) return false;
  const lease = new Lease(
    () => setEffectLease(journal, claim),
    () => setEffectLease(journal, claim, 0),
  );

  const wakeWaitingRuns = () => wakeRunsWaitingOn(context, claim.id);
  const recordSuccess = async (value: unknown) => {
    const outcome = noteWriteWasDone(await resultOutcome(tool, value));
    const isFirstSuccess = await completeEffect(journal, claim.id, call, outcome);
    await wakeWaitingRuns();
    return isFirstSuccess ? outcome : undefined;
  };

  try {
    if (performance.now() - claimedAt > MAX_CLAIM_AGE_MS && (await claimEffect(journal, call, claim)) === undefined) {
      await undoAttempt(journal, claim, attempt).then(wakeWaitingRuns);
      return false;
    }
    const toolContext = { ...keyContext, attempt, idempotencyKey: claim.id };
    const run = (signal: AbortSignal) => tool.run(input, { ...toolContext, signal });
    const result = await attemptTool(context, { tool, call, permit }, run);
    if (result.kind === 'returned') {
      const outcome = await recordSuccess(result.value);
      lease.stopRenewing();
      if (outcome) await settleWrite(journal, call, enforceResultLimits(outcome, tool, call.direct));
      return outcome !== undefined;
    }
    if (result.kind === 'timed out') {
      // The tool may still be running. Its lease keeps other attempts out, and a late success is still recorded.
      const recorded = result.late.then((late) => (late.kind === 'returned' ? recordSuccess(late.value) : undefined));
      lease.extendUntil(recorded, getToolTimeoutMs(tool, config));
    }

    if (await backOffIfAsked(context, tool, call, [result])) {
      await undoAttempt(journal, claim, attempt).then(wakeWaitingRuns);
      return false;
    }
    const outcome = failureOutcome(context, tool, call, result);
    // A `ToolError` shows that nothing happened only if no earlier attempt could have succeeded.
    if (outcome.state === 'declined' && attempt === 1) {
      await declineEffect(journal, claim, call, outcome).then(wakeWaitingRuns);
      return false;
    }
    await recordFailure(journal, call, outcome.detail ?? String(outcome.result));
    if (claim.idempotent && outcome.state === 'failed' && hasAttemptsLeft(tool, attempt)) {
      throw new RetryableError('The tool failed.', toolRetryDelayMs(config, attempt));
    }
    await markEffectInDoubt(journal, claim.id, claim.holder);
    return false;
  } finally {
    await lease.release();
  }
}

/** If the tool's result is unusable, Claude must learn that the write happened, or it might write again. */
function noteWriteWasDone(outcome: Outcome): Outcome {
  if (outcome.state === 'succeeded') return outcome;
  return { ...outcome, result: `${outcome.result} The write itself was done.` };
}
