import { Context } from '@temporalio/activity';
import { tryAgain } from '../activities/supervised.js';
import { toolTimeoutOf } from '../definitions/config.js';
import type { WriteTool } from '../definitions/tool.js';
import type { Workshop } from '../engine/context.js';
import type { Outcome } from '../journal/calls.js';
import { recordFailure, settleWrite } from '../journal/calls.js';
import {
  type Claim,
  claimEffect,
  completeEffect,
  declineEffect,
  freeEffect,
  markEffectInDoubt,
  setEffectLease,
} from '../journal/ledger.js';
import { readRunsInDoubt } from '../journal/waiting.js';
import { WAKE_SIGNAL } from '../workflows/protocol.js';
import { attemptTool } from './attempt.js';
import { backoffMs } from './backoff.js';
import { attemptsOf, broken } from './faults.js';
import { Hold } from './lease.js';
import { enforceResultLimits, resultOutcome } from './outcome.js';
import type { Ticket } from './throttle.js';
import type { Admitted } from './validate.js';

/** A claim older than this is confirmed before the tool runs, since the worker may have been frozen. */
const FRESH_MS = 1000;

/**
 * One attempt at a write to another system, which we cannot roll back. The claim is committed before the tool runs,
 * so whatever happens next, the ledger knows that the effect may have been done. False if the call may still be open.
 */
export async function attemptOutside(
  shop: Workshop,
  tool: Exclude<WriteTool, { effect: 'transactional' }>,
  { call, input }: Admitted,
  claim: Claim,
  ticket: Ticket,
): Promise<boolean> {
  const { journal, config } = shop;
  const { client } = Context.current();
  const claimedAt = performance.now();
  const number = await claimEffect(journal, call, claim);
  if (number === undefined) return false;

  const hold = new Hold(
    () => setEffectLease(journal, claim),
    () => setEffectLease(journal, claim, 0),
  );
  /** Calls that have begun to wait for a person, on an effect whose outcome has turned up after all. */
  const wakeDoubters = async () => {
    const ids = await readRunsInDoubt(journal, claim.id);
    await Promise.allSettled(ids.map((id) => client.workflow.getHandle(id).signal(WAKE_SIGNAL)));
  };
  const complete = async (value: unknown) => {
    const outcome = markedDone(await resultOutcome(tool, value));
    const first = await completeEffect(journal, claim.id, call, outcome);
    await wakeDoubters();
    return first ? outcome : undefined;
  };

  try {
    if (performance.now() - claimedAt > FRESH_MS && (await claimEffect(journal, call, claim)) === undefined) {
      if (number === 1) await freeEffect(journal, claim).then(wakeDoubters);
      return false;
    }
    const timeoutMs = toolTimeoutOf(tool, config);
    const context = { runId: call.runId, asOf: call.asOf, attempt: number, idempotencyKey: claim.id };
    const run = (signal: AbortSignal) => tool.run(input, { ...context, signal });
    const tried = await attemptTool({ tool, call, ticket, timeoutMs }, run);

    if (tried.kind === 'returned') {
      const outcome = await complete(tried.value);
      hold.drop();
      if (outcome) await settleWrite(journal, call, enforceResultLimits(outcome, tool, call.direct));
      return outcome !== undefined;
    }
    if (tried.kind === 'timed out') {
      // The tool may still be at work. It keeps the key from other attempts, and its success still counts.
      const recorded = tried.late.then((late) => (late.kind === 'returned' ? complete(late.value) : undefined));
      hold.outlast(recorded, timeoutMs);
    }

    const outcome = broken(call, tried);
    if (outcome.state === 'declined' && number === 1) {
      await declineEffect(journal, claim, call, outcome).then(wakeDoubters);
      return false;
    }
    await recordFailure(journal, call, outcome.detail ?? String(outcome.result));
    if (claim.repeatable && outcome.state === 'failed' && number < attemptsOf(tool)) {
      throw tryAgain('The tool failed.', backoffMs(config, number));
    }
    await markEffectInDoubt(journal, claim.id, claim.holder);
    return false;
  } finally {
    await hold.release();
  }
}

/** An error alone would invite Claude to do the write another way. */
function markedDone(outcome: Outcome): Outcome {
  if (outcome.state === 'succeeded') return outcome;
  return { ...outcome, result: `${outcome.result} The write itself was done.` };
}
