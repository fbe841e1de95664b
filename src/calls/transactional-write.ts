import { tryAgain } from '../activities/supervised.js';
import { ServiceError } from '../base/errors.js';
import { toolTimeoutOf } from '../definitions/config.js';
import type { TransactionContext, WriteTool } from '../definitions/tool.js';
import type { Workshop } from '../engine/context.js';
import { recordFailure, settleWrite } from '../journal/calls.js';
import type { Transaction } from '../journal/journal.js';
import { type Claim, claimEffect, completeEffect, setTransactionTimeout } from '../journal/ledger.js';
import { attemptTool } from './attempt.js';
import { backoffMs } from './backoff.js';
import { attemptOf, attemptsOf, broken, type Fault } from './faults.js';
import { enforceResultLimits, resultOutcome } from './outcome.js';
import type { Ticket } from './throttle.js';
import type { Admitted } from './validate.js';

const ENDS_TRANSACTION =
  /^\s*(begin|start\s+transaction|commit|end|abort|rollback(?!\s+to\b)|prepare\s+transaction)\b/i;

/**
 * One attempt at a write to the journal's own database. The claim, the tool's statements and the outcome commit
 * together or not at all, so there is never a doubt. True if the call has its outcome.
 */
export async function attemptInTransaction(
  { journal, config }: Workshop,
  tool: Extract<WriteTool, { effect: 'transactional' }>,
  { call, input }: Admitted,
  claim: Claim,
  ticket: Ticket,
): Promise<boolean> {
  const timeoutMs = toolTimeoutOf(tool, config);
  let fault: Fault | undefined;
  try {
    return await journal.transaction(async (sql) => {
      await setTransactionTimeout(sql, timeoutMs + 5000);
      if ((await claimEffect(sql, call, claim)) === undefined) return false;

      const { db, revoke } = lend(sql);
      const context = { runId: call.runId, asOf: call.asOf, attempt: attemptOf(call), idempotencyKey: claim.id, db };
      const run = (signal: AbortSignal) => tool.run(input, { ...context, signal });
      const tried = await attemptTool({ tool, call, ticket, timeoutMs }, run).finally(revoke);
      if (tried.kind !== 'returned') {
        fault = tried;
        throw new Error('The transaction is rolled back.');
      }
      const outcome = await resultOutcome(tool, tried.value);
      if (outcome.state === 'failed') throw new Error(`${outcome.result} ${outcome.detail}`);
      await completeEffect(sql, claim.id, call, outcome);
      await settleWrite(sql, call, enforceResultLimits(outcome, tool, call.direct));
      return true;
    });
  } catch (error) {
    // The commit may have landed. The next attempt finds out from the ledger.
    if (!fault && error instanceof ServiceError) throw error;
    const outcome = broken(call, fault ?? { kind: 'threw', error });
    if (outcome.state === 'failed' && call.failures + 1 < attemptsOf(tool)) {
      await recordFailure(journal, call, outcome.detail);
      throw tryAgain('The tool failed.', backoffMs(config, call.failures + 1));
    }
    await settleWrite(journal, call, { ...outcome, effectId: claim.id });
    return true;
  }
}

/** The transaction as the tool sees it: not for it to end, and useless once the attempt is over. */
function lend({ connection }: Transaction): { db: TransactionContext['db']; revoke(): void } {
  let lent = true;
  const query = (...args: [string | { text?: string }, ...unknown[]]) => {
    const text = typeof args[0] === 'string' ? args[0] : (args[0].text ?? '');
    if (!lent) return Promise.reject(new Error('`db` was used after its attempt had ended.'));
    if (ENDS_TRANSACTION.test(text)) {
      return Promise.reject(new Error('`db` is in a transaction already. Use a savepoint.'));
    }
    return Reflect.apply(connection.query, connection, args);
  };
  const revoke = () => {
    lent = false;
  };
  return { db: { query } as TransactionContext['db'], revoke };
}
