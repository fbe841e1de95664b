import { setTimeout as sleep } from 'node:timers/promises';
import type { WriteTool } from '../definitions/tool.js';
import type { OpenCall, Settlement } from '../journal/calls.js';
import { readOpenCall, settleWrite } from '../journal/calls.js';
import { readApprovals } from '../journal/decisions.js';
import type { Journal } from '../journal/journal.js';
import { lockCallAndFindClaim, markEffectInDoubt } from '../journal/ledger.js';
import { markWaiting } from '../journal/waiting.js';
import type { CallReport } from '../workflows/call-group.js';
import { acquirePermit, getBackoffMs } from './backoff.js';
import type { CallContext } from './context.js';
import { decideWrite } from './decide-write.js';
import { dryRunOutcome } from './dry-run.js';
import { attemptExternalWrite } from './external-write.js';
import { hasSameInput, identifyWrite, readLedger, toEffectKey } from './identify-write.js';
import { lookUpWrite } from './look-up.js';
import { wakeRunsWaitingOn } from './on-waiting.js';
import { enforceResultLimits } from './outcome.js';
import { planWrite } from './plan-write.js';
import { attemptInTransaction } from './transactional-write.js';

/** Most races for a key end within these delays. After them, the workflow waits and schedules the call again. */
const BUSY_DELAYS_MS = [10, 25, 50, 100, 250, 500];

/** Runs a write until it has an outcome or waits for a person. The ledger is read again after every attempt. */
export async function runWrite(context: CallContext, tool: WriteTool, call: OpenCall): Promise<CallReport> {
  const { journal } = context;
  const checked = await identifyWrite(context, tool, call);
  if (!('call' in checked)) return settleInvalidWrite(context, tool, call, checked);
  if (call.dryRun) {
    const outcome = enforceResultLimits(await dryRunOutcome(context, tool, checked), tool, call.direct);
    await settleWrite(journal, call, { ...outcome, effectId: checked.id, skipped: true });
    return undefined;
  }

  for (const busyDelayMs of BUSY_DELAYS_MS) {
    const { write, action, claim } = await planWrite(context, tool, checked);
    switch (action.kind) {
      case 'settle':
        return settleFromLedger(journal, tool, call, write.id, action.settlement);
      case 'wait':
        if (action.reason === 'in_doubt') {
          await markEffectInDoubt(journal, write.id);
          if (await lookUpWrite(context, tool, write)) break;
          // Runs that wait for approval of this effect now wait for its resolution instead.
          await wakeRunsWaitingOn(context, write.id);
        }
        await markWaiting(journal, call, action.reason, write);
        return 'waiting';
      case 'busy':
        await sleep(busyDelayMs);
        break;
      case 'attempt': {
        const permit = await acquirePermit(context, tool);
        if (typeof permit === 'string') return permit;
        const settled = await (tool.effect === 'transactional'
          ? attemptInTransaction(context, tool, write, claim, permit)
          : attemptExternalWrite(context, tool, write, claim, permit)
        ).finally(() => permit.release());
        if (settled) return undefined;
      }
    }
    const stillOpen = await readOpenCall(journal, call);
    if (!stillOpen) return undefined;
    if (stillOpen.mustStop || getBackoffMs(stillOpen, tool) > 0) return 'stopped';
  }
  return 'throttled';
}

/**
 * Validation is the user's code, and may refuse today a write that was attempted yesterday. Claude would then change
 * the input and write again. So if the call has reached the ledger before, the ledger overrules the refusal.
 */
async function settleInvalidWrite(context: CallContext, tool: WriteTool, call: OpenCall, refusal: Settlement) {
  const { journal } = context;
  const id = call.effectId;
  if (id === null) return settleWrite(journal, call, refusal).then(() => undefined);
  const { own: effect } = await readLedger(context, tool, call, toEffectKey(tool, call, ''));
  const sameInput = !!effect && hasSameInput(effect, tool, call);
  const approvals = await readApprovals(journal, call, id);
  const action = decideWrite({ call, effect, sameInput, ...approvals, needsApproval: false, idempotent: false });
  if (action.kind === 'busy') return 'throttled';
  if (action.kind !== 'wait' || action.reason !== 'in_doubt') {
    return settleFromLedger(journal, tool, call, id, action.kind === 'settle' ? action.settlement : refusal);
  }
  await markEffectInDoubt(journal, id);
  await markWaiting(journal, call, 'in_doubt', { id });
  return 'waiting';
}

async function settleFromLedger(
  journal: Journal,
  tool: WriteTool,
  call: OpenCall,
  effectId: string,
  decided: Settlement,
) {
  const settlement = { ...decided, ...enforceResultLimits(decided, tool, call.direct), effectId };
  if ('reusedFrom' in decided) return settleWrite(journal, call, settlement).then(() => undefined);
  // This worker may have been frozen since it read the ledger, while another worker attempted the same call.
  return journal.transaction(async (sql) => {
    if (await lockCallAndFindClaim(sql, call)) return 'throttled';
    return settleWrite(sql, call, settlement).then(() => undefined);
  });
}
