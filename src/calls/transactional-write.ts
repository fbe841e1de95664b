import { ServiceError } from '../base/errors.js';
import { RetryableError } from '../base/retry.js';
import { getToolTimeoutMs } from '../definitions/config.js';
import type { TransactionContext, WriteTool } from '../definitions/tool.js';
import { recordFailure, settleWrite } from '../journal/calls.js';
import type { Transaction } from '../journal/journal.js';
import type { Claim } from '../journal/ledger.js';
import { claimEffect, completeEffect, setTransactionTimeout } from '../journal/ledger.js';
import { attemptTool } from './attempt.js';
import { backOffIfAsked } from './backoff.js';
import type { CallContext } from './context.js';
import { wakeRunsWaitingOn } from './on-waiting.js';
import { enforceResultLimits, resultOutcome } from './outcome.js';
import type { AttemptFailure } from './retries.js';
import { attemptNumber, failureOutcome, hasAttemptsLeft, toolRetryDelayMs } from './retries.js';
import type { Permit } from './throttle.js';
import type { ValidCall } from './validate.js';

const TRANSACTION_CONTROL =
  /^\s*(begin|start\s+transaction|commit|end|abort|rollback(?!\s+to\b)|prepare\s+transaction)\b/i;

/**
 * Makes one attempt at a write to the journal's own database. The claim, the tool's statements and the outcome commit
 * together or not at all, so the write is never in doubt. Returns true if the call now has an outcome.
 */
export async function attemptInTransaction(
  context: CallContext,
  tool: Extract<WriteTool, { effect: 'transactional' }>,
  { call, input, keyContext }: ValidCall,
  claim: Claim,
  permit: Permit,
): Promise<boolean> {
  const { journal, config } = context;
  let failure: AttemptFailure | undefined;
  let committed: boolean;
  try {
    committed = await journal.transaction(async (sql) => {
      await setTransactionTimeout(sql, getToolTimeoutMs(tool, config) + 5000);
      if ((await claimEffect(sql, call, claim)) === undefined) return false;
      const { db, revoke } = createToolDb(sql);
      const attempt = attemptNumber(context, call);
      const toolContext = { ...keyContext, attempt, idempotencyKey: claim.id, db };
      const run = (signal: AbortSignal) => tool.run(input, { ...toolContext, signal });
      const result = await attemptTool(context, { tool, call, permit }, run).finally(revoke);
      if (result.kind !== 'returned') {
        failure = result;
        throw new Error('The transaction is rolled back.');
      }
      const outcome = await resultOutcome(tool, result.value);
      if (outcome.state === 'failed') throw new Error(`${outcome.result} ${outcome.detail}`);
      await completeEffect(sql, claim.id, call, outcome);
      await settleWrite(sql, call, enforceResultLimits(outcome, tool, call.direct));
      return true;
    });
  } catch (error) {
    // The connection was lost, perhaps after the commit. The next attempt finds out from the ledger.
    if (!failure && error instanceof ServiceError) throw error;
    if (failure && (await backOffIfAsked(context, tool, call, [failure]))) return false;
    const outcome = failureOutcome(context, tool, call, failure ?? { kind: 'threw', error });
    if (outcome.state === 'failed' && hasAttemptsLeft(tool, call.failures + 1)) {
      await recordFailure(journal, call, outcome.detail);
      throw new RetryableError('The tool failed.', toolRetryDelayMs(config, call.failures + 1));
    }
    await settleWrite(journal, call, { ...outcome, effectId: claim.id });
    return true;
  }
  if (committed) await wakeRunsWaitingOn(context, claim.id);
  return committed;
}

/** The `db` that the tool gets. It refuses to end the transaction, and refuses every query after `revoke`. */
function createToolDb({ connection }: Transaction): { db: TransactionContext['db']; revoke(): void } {
  let revoked = false;
  const query = (...args: [string | { text?: string }, ...unknown[]]) => {
    const text = typeof args[0] === 'string' ? args[0] : (args[0].text ?? '');
    if (revoked) return Promise.reject(new Error('`db` was used after its attempt had ended.'));
    if (TRANSACTION_CONTROL.test(text)) {
      return Promise.reject(new Error('`db` is in a transaction already. Use a savepoint.'));
    }
    return Reflect.apply(connection.query, connection, args);
  };
  const revoke = () => {
    revoked = true;
  };
  return { db: { query } as TransactionContext['db'], revoke };
}
