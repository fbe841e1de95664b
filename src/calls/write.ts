import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../base/json.js';
import { settle } from '../base/timeout.js';
import type { WriteTool } from '../definitions/tool.js';
import type { OpenCall, Outcome } from '../journal/calls.js';
import { readOpenCall, settleWrite } from '../journal/calls.js';
import { readApproval } from '../journal/decisions.js';
import type { Journal } from '../journal/journal.js';
import type { EffectKey } from '../journal/ledger.js';
import { markEffectInDoubt, readLedgerEntry } from '../journal/ledger.js';
import { markWaiting } from '../journal/waiting.js';
import type { CallReport } from '../workflows/call-group.js';
import type { CallContext } from './context.js';
import type { WriteAction } from './decide-write.js';
import { decideWrite } from './decide-write.js';
import { attemptExternalWrite } from './external-write.js';
import { enforceResultLimits } from './outcome.js';
import { failureOutcome } from './retries.js';
import { attemptInTransaction } from './transactional-write.js';
import type { ValidCall } from './validate.js';
import { validateCall } from './validate.js';

/** Most races for a key end within these delays. After them, the workflow waits and schedules the call again. */
const BUSY_DELAYS_MS = [10, 25, 50, 100, 250, 500];

/** Runs a write until it has an outcome or waits for a person. The ledger is read again after every attempt. */
export async function runWrite(context: CallContext, tool: WriteTool, call: OpenCall): Promise<CallReport> {
  const { journal } = context;
  const write = await validateWrite(context, tool, call);
  if (!('call' in write)) return settleInvalidWrite(journal, tool, call, write);

  const { needsApproval, id, key } = write;
  if (call.dryRun) {
    await settleWrite(journal, call, { state: 'succeeded', result: '{"dry_run": true}', effectId: id, skipped: true });
    return undefined;
  }
  const repeatable = tool.effect === 'idempotent';
  for (const busyDelayMs of BUSY_DELAYS_MS) {
    const state = await readWriteState(journal, call, id);
    const action = decideWrite({ ...state, needsApproval, repeatable });
    switch (action.kind) {
      case 'settle':
      case 'wait':
        return applyDecision(journal, tool, call, id, action);
      case 'busy':
        await sleep(busyDelayMs);
        break;
      case 'attempt': {
        const permit = await context.throttle.acquire(tool);
        if (!permit) return 'throttled';
        const claim = { id, key, holder: randomUUID(), repeatable, approved: state.decision !== undefined };
        const settled = await (tool.effect === 'transactional'
          ? attemptInTransaction(context, tool, write, claim, permit)
          : attemptExternalWrite(context, tool, write, claim, permit)
        ).finally(() => permit.release());
        if (settled) return undefined;
        const stillOpen = await readOpenCall(journal, call);
        if (!stillOpen) return undefined;
        if (stillOpen.mustStop) return 'stopped';
      }
    }
  }
  return 'throttled';
}

/**
 * Validation is the user's code, and may refuse today a write that was attempted yesterday. Claude would then change
 * the input and write again. So if the call has reached the ledger before, the ledger overrules the refusal.
 */
async function settleInvalidWrite(journal: Journal, tool: WriteTool, call: OpenCall, refusal: Outcome) {
  const id = call.effectId;
  if (id === null) return settleWrite(journal, call, refusal).then(() => undefined);
  const action = decideWrite({ ...(await readWriteState(journal, call, id)), needsApproval: false, repeatable: false });
  if (action.kind === 'busy') return 'throttled';
  const notDone = action.kind === 'attempt' || (action.kind === 'wait' && action.reason === 'approval');
  return applyDecision(journal, tool, call, id, notDone ? { kind: 'settle', settlement: refusal } : action);
}

async function readWriteState(journal: Journal, call: OpenCall, effectId: string) {
  const [effect, decision] = await Promise.all([readLedgerEntry(journal, effectId), readApproval(journal, call)]);
  return { call, effect, decision };
}

async function applyDecision(
  journal: Journal,
  tool: WriteTool,
  call: OpenCall,
  effectId: string,
  action: Extract<WriteAction, { kind: 'settle' | 'wait' }>,
): Promise<CallReport> {
  if (action.kind === 'settle') {
    const outcome = enforceResultLimits(action.settlement, tool, call.direct);
    await settleWrite(journal, call, { ...action.settlement, ...outcome, effectId });
    return undefined;
  }
  if (action.reason === 'in_doubt') await markEffectInDoubt(journal, effectId);
  await markWaiting(journal, call, action.reason, effectId);
  return 'waiting';
}

async function validateWrite(context: CallContext, tool: WriteTool, call: OpenCall) {
  const checked = await validateCall(context, tool, call);
  if (!('call' in checked)) return checked;
  const key = await settle(() => computeEffectKey(tool, checked));
  return key.kind === 'threw' ? failureOutcome(context, call, key) : { ...checked, ...key.value };
}

/** A call keeps the effect id that it first got, even if a deploy has changed the tool's `key` since. */
function computeEffectKey(tool: WriteTool, { call, input }: ValidCall): EffectKey {
  const key: unknown = tool.key(input, { runId: call.runId, asOf: call.asOf });
  // With a key of `undefined`, all calls of the tool would count as one effect.
  if ((typeof key !== 'string' || key === '') && !Number.isFinite(key)) {
    throw new TypeError(`The key of ${tool.name} must be text, and was ${JSON.stringify(key)}.`);
  }
  return { id: call.effectId ?? digest([tool.name, String(key)]), key: String(key) };
}
