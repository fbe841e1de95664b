import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { settle } from '../base/timeout.js';
import { isKeyedByInput } from '../definitions/effect-key.js';
import type { WriteTool } from '../definitions/tool.js';
import type { OpenCall, Outcome, Settlement } from '../journal/calls.js';
import { readOpenCall, settleWrite } from '../journal/calls.js';
import { readApprovals } from '../journal/decisions.js';
import type { Sql } from '../journal/journal.js';
import { markEffectInDoubt } from '../journal/ledger.js';
import { markWaiting } from '../journal/waiting.js';
import type { CallReport } from '../workflows/call-group.js';
import { getBackoffMs } from './backoff.js';
import type { CallContext } from './context.js';
import { decideWrite } from './decide-write.js';
import { dryRunOutcome } from './dry-run.js';
import { attemptExternalWrite } from './external-write.js';
import type { KeyedWrite } from './identify-write.js';
import { computeKey, hasSameInput, readLedger, toEffectKey } from './identify-write.js';
import { lookUpWrite } from './look-up.js';
import { enforceResultLimits } from './outcome.js';
import { checkInputKeyedWrite, findSimilarEffect } from './possible-repeats.js';
import { failureOutcome } from './retries.js';
import { attemptInTransaction } from './transactional-write.js';
import { validateCall } from './validate.js';

/** Most races for a key end within these delays. After them, the workflow waits and schedules the call again. */
const BUSY_DELAYS_MS = [10, 25, 50, 100, 250, 500];

/** Runs a write until it has an outcome or waits for a person. The ledger is read again after every attempt. */
export async function runWrite(context: CallContext, tool: WriteTool, call: OpenCall): Promise<CallReport> {
  const { journal } = context;
  const checked = await validateWrite(context, tool, call);
  if (!('call' in checked)) return settleInvalidWrite(context, tool, call, checked);
  if (call.dryRun) {
    const outcome = enforceResultLimits(await dryRunOutcome(context, tool, checked), tool, call.direct);
    await settleWrite(journal, call, { ...outcome, effectId: checked.id, skipped: true });
    return undefined;
  }

  for (const busyDelayMs of BUSY_DELAYS_MS) {
    const { write, action, claim, resembles } = await planWrite(context, tool, checked);
    switch (action.kind) {
      case 'settle':
        return settleFromLedger(journal, tool, call, write.id, action.settlement);
      case 'wait':
        if (action.reason === 'in_doubt') {
          await markEffectInDoubt(journal, write.id);
          if (await lookUpWrite(context, tool, write)) break;
        }
        await markWaiting(journal, call, action.reason, { ...write, resembles });
        return 'waiting';
      case 'busy':
        await sleep(busyDelayMs);
        break;
      case 'attempt': {
        const permit = await context.throttle.acquire(tool);
        if (!permit) return 'throttled';
        const settled = await (tool.effect === 'transactional'
          ? attemptInTransaction(context, tool, write, claim, permit)
          : attemptExternalWrite(context, tool, write, claim, permit)
        ).finally(() => permit.release());
        if (settled) return undefined;
        const stillOpen = await readOpenCall(journal, call);
        if (!stillOpen) return undefined;
        if (stillOpen.mustStop || getBackoffMs(stillOpen, tool) > 0) return 'stopped';
      }
    }
  }
  return 'throttled';
}

/** Reads the ledger and people's decisions. Returns what to do, and the claim to make if that is an attempt. */
async function planWrite(context: CallContext, tool: WriteTool, checked: KeyedWrite & { resembles?: string }) {
  const { call } = checked;
  const { own: effect, others } = await readLedger(context, tool, call, checked);
  const write = { ...checked, id: effect?.id ?? checked.id };
  const approvals = await readApprovals(context.journal, call, write.id);
  const similar = checked.resembles ? { id: checked.resembles } : await findSimilarEffect(context, tool, write, others);
  // Another spelling of a rejected key needs approval, as the key itself does.
  const wasRejected = others.some(
    (each) => each.rejected && each.tool === tool.name && each.keyDigest === write.keyDigest,
  );
  const repeatable = tool.effect === 'idempotent';
  const action = decideWrite({
    call,
    effect,
    sameInput: !!effect && hasSameInput(effect, tool, call),
    similar: similar && { leased: 'state' in similar && similar.state === 'open' && similar.leased },
    ...approvals,
    needsApproval: write.needsApproval || wasRejected,
    repeatable,
  });
  const approved = !!(approvals.approval ?? approvals.repeatApproval);
  const considered = others.filter(({ state }) => state !== 'free').map(({ id }) => id);
  const claim = { ...write, holder: randomUUID(), repeatable, approved, considered };
  return { write, action, claim, resembles: similar?.id };
}

async function validateWrite(context: CallContext, tool: WriteTool, call: OpenCall) {
  const checked = await validateCall(context, tool, call);
  if (!('call' in checked)) return checked;
  const computed = await settle(() => computeKey(tool, checked.input, checked.keyContext));
  if (computed.kind === 'threw') return failureOutcome(context, tool, call, computed);
  const { key, resembles } = isKeyedByInput(tool)
    ? await checkInputKeyedWrite(context.journal, tool, call, computed.value)
    : { key: computed.value, resembles: undefined };
  return { ...checked, ...toEffectKey(tool, call, key), resembles };
}

/**
 * Validation is the user's code, and may refuse today a write that was attempted yesterday. Claude would then change
 * the input and write again. So if the call has reached the ledger before, the ledger overrules the refusal.
 */
async function settleInvalidWrite(context: CallContext, tool: WriteTool, call: OpenCall, refusal: Outcome) {
  const { journal } = context;
  const id = call.effectId;
  if (id === null) return settleWrite(journal, call, refusal).then(() => undefined);
  const { own: effect } = await readLedger(context, tool, call, toEffectKey(tool, call, ''));
  const sameInput = !!effect && hasSameInput(effect, tool, call);
  const approvals = await readApprovals(journal, call, id);
  const action = decideWrite({ call, effect, sameInput, ...approvals, needsApproval: false, repeatable: false });
  if (action.kind === 'busy') return 'throttled';
  if (action.kind !== 'wait' || action.reason !== 'in_doubt') {
    return settleFromLedger(journal, tool, call, id, action.kind === 'settle' ? action.settlement : refusal);
  }
  await markEffectInDoubt(journal, id);
  await markWaiting(journal, call, 'in_doubt', { id });
  return 'waiting';
}

async function settleFromLedger(sql: Sql, tool: WriteTool, call: OpenCall, effectId: string, settlement: Settlement) {
  await settleWrite(sql, call, { ...settlement, ...enforceResultLimits(settlement, tool, call.direct), effectId });
  return undefined;
}
