import { Context } from '@temporalio/activity';
import { timeoutOf } from '../../definitions/config.js';
import { fitted, type Outcome, outcomeOf } from '../../definitions/outcome.js';
import type { WriteTool } from '../../definitions/tool.js';
import { recordFailure, settleWrite } from '../../journal/calls.js';
import {
  type Claim,
  claimEffect,
  completeEffect,
  declineEffect,
  doubtEffect,
  freeEffect,
  holdEffect,
} from '../../journal/effects.js';
import { runsInDoubtOf } from '../../journal/waiting.js';
import { WAKE_SIGNAL } from '../../workflows/protocol.js';
import { backoffMs } from '../backoff.js';
import { tryAgain } from '../supervised.js';
import type { Workshop } from '../workshop.js';
import type { Admitted } from './admission.js';
import { attemptTool } from './attempt-tool.js';
import { attemptsOf, broken } from './faults.js';
import { Hold } from './hold.js';
import type { Ticket } from './throttle.js';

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
    () => holdEffect(journal, claim),
    () => holdEffect(journal, claim, 0),
  );
  /** Calls that have begun to wait for a person, on an effect whose outcome has turned up after all. */
  const wakeDoubters = async () => {
    const ids = await runsInDoubtOf(journal, claim.id);
    await Promise.allSettled(ids.map((id) => client.workflow.getHandle(id).signal(WAKE_SIGNAL)));
  };
  const complete = async (value: unknown) => {
    const outcome = markedDone(await outcomeOf(tool, value));
    const first = await completeEffect(journal, claim.id, call, outcome);
    await wakeDoubters();
    return first ? outcome : undefined;
  };

  try {
    if (performance.now() - claimedAt > FRESH_MS && (await claimEffect(journal, call, claim)) === undefined) {
      if (number === 1) await freeEffect(journal, claim).then(wakeDoubters);
      return false;
    }
    const timeoutMs = timeoutOf(tool, config);
    const context = { runId: call.runId, asOf: call.asOf, attempt: number, idempotencyKey: claim.id };
    const run = (signal: AbortSignal) => tool.run(input, { ...context, signal });
    const tried = await attemptTool({ tool, call, ticket, timeoutMs }, run);

    if (tried.kind === 'returned') {
      const outcome = await complete(tried.value);
      hold.drop();
      if (outcome) await settleWrite(journal, call, fitted(outcome, tool, call.direct));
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
    await doubtEffect(journal, claim.id, claim.holder);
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
