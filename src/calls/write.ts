import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../base/json.js';
import { settle } from '../base/timeout.js';
import type { WriteTool } from '../definitions/tool.js';
import type { Workshop } from '../engine/context.js';
import type { Outcome } from '../journal/calls.js';
import { type OpenCall, readOpenCall, settleWrite } from '../journal/calls.js';
import { readApproval } from '../journal/decisions.js';
import type { Journal } from '../journal/journal.js';
import { type EffectKey, markEffectInDoubt, readLedgerEntry } from '../journal/ledger.js';
import { markWaiting } from '../journal/waiting.js';
import type { CallReport } from '../workflows/protocol.js';
import { decideWrite, type Ruling } from './decide-write.js';
import { attemptOutside } from './external-write.js';
import { broken } from './faults.js';
import { enforceResultLimits } from './outcome.js';
import { attemptInTransaction } from './transactional-write.js';
import { type Admitted, admit } from './validate.js';

/** A race for a key is mostly over in moments. A longer wait is the workflow's. */
const BUSY_WAITS_MS = [10, 25, 50, 100, 250, 500];

/** Takes a write to an outcome, or to a person. After every attempt it asks the ledger again what has happened. */
export async function performWrite(shop: Workshop, tool: WriteTool, call: OpenCall): Promise<CallReport> {
  const { journal } = shop;
  const checked = await check(tool, call);
  if ('call' in checked) return carryOut(shop, tool, checked);

  // The checks are the user's code, and may say no today to a write that went out yesterday. Told so, Claude would
  // change the input and write again. So the ledger has the last word on a call that has been to it.
  const id = call.effectId;
  if (id === null) return settleWrite(journal, call, checked).then(() => undefined);
  const ruling = decideWrite({ ...(await factsOf(journal, call, id)), needsApproval: false, repeatable: false });
  if (ruling.kind === 'busy') return 'throttled';
  const isUndone = ruling.kind === 'attempt' || (ruling.kind === 'wait' && ruling.reason === 'approval');
  return abideBy(journal, tool, call, id, isUndone ? { kind: 'settle', settlement: checked } : ruling);
}

async function carryOut(shop: Workshop, tool: WriteTool, write: Admitted & EffectKey): Promise<CallReport> {
  const { journal } = shop;
  const { call, needsApproval, id, key } = write;
  if (call.dryRun) {
    await settleWrite(journal, call, { state: 'succeeded', result: '{"dry_run": true}', effectId: id, skipped: true });
    return undefined;
  }

  const repeatable = tool.effect === 'idempotent';
  for (const busyWait of BUSY_WAITS_MS) {
    const facts = await factsOf(journal, call, id);
    const ruling = decideWrite({ ...facts, needsApproval, repeatable });
    switch (ruling.kind) {
      case 'settle':
      case 'wait':
        return abideBy(journal, tool, call, id, ruling);
      case 'busy':
        await sleep(busyWait);
        break;
      case 'attempt': {
        const ticket = await shop.throttle.admit(tool);
        if (!ticket) return 'throttled';
        const claim = { id, key, holder: randomUUID(), repeatable, approved: facts.decision !== undefined };
        const settled = await (tool.effect === 'transactional'
          ? attemptInTransaction(shop, tool, write, claim, ticket)
          : attemptOutside(shop, tool, write, claim, ticket)
        ).finally(() => ticket.release());
        if (settled) return undefined;
        const still = await readOpenCall(journal, call);
        if (!still || still.mustStop) return still && 'stopped';
      }
    }
  }
  return 'throttled';
}

async function factsOf(journal: Journal, call: OpenCall, id: string) {
  const [effect, decision] = await Promise.all([readLedgerEntry(journal, id), readApproval(journal, call)]);
  return { call, effect, decision };
}

async function abideBy(
  journal: Journal,
  tool: WriteTool,
  call: OpenCall,
  effectId: string,
  ruling: Extract<Ruling, { kind: 'settle' | 'wait' }>,
): Promise<CallReport> {
  if (ruling.kind === 'settle') {
    const { settlement } = ruling;
    await settleWrite(journal, call, {
      ...settlement,
      ...enforceResultLimits(settlement, tool, call.direct),
      effectId,
    });
    return undefined;
  }
  if (ruling.reason === 'in_doubt') await markEffectInDoubt(journal, effectId);
  await markWaiting(journal, call, ruling.reason, effectId);
  return 'waiting';
}

async function check(tool: WriteTool, call: OpenCall): Promise<(Admitted & EffectKey) | Outcome> {
  const admitted = await admit(tool, call);
  if (!('call' in admitted)) return admitted;
  const named = await settle(() => nameOf(tool, admitted));
  return named.kind === 'threw' ? broken(call, named) : { ...admitted, ...named.value };
}

/** A call keeps the effect that it was first given, even if a deploy has changed `key` since. */
function nameOf(tool: WriteTool, { call, input }: Admitted): EffectKey {
  const key: unknown = tool.key(input, { runId: call.runId, asOf: call.asOf });
  // A key of `undefined` would make every call of the tool one effect.
  if ((typeof key !== 'string' || key === '') && !Number.isFinite(key)) {
    throw new TypeError(`The key of ${tool.name} must be text, and was ${JSON.stringify(key)}.`);
  }
  return { id: call.effectId ?? digest([tool.name, String(key)]), key: String(key) };
}
