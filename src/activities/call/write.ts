import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { digest } from '../../definitions/json.js';
import { fitted } from '../../definitions/outcome.js';
import type { WriteTool } from '../../definitions/tool.js';
import { readOpenCall, settleWrite } from '../../journal/calls.js';
import { readApproval } from '../../journal/decisions.js';
import { doubtEffect, type EffectName, readEffect } from '../../journal/effects.js';
import { markWaiting } from '../../journal/waiting.js';
import type { CallReport } from '../../workflows/protocol.js';
import type { Workshop } from '../workshop.js';
import type { Admitted } from './admission.js';
import { settle } from './attempt.js';
import { broken } from './faults.js';
import { attemptOutside } from './outside.js';
import { ruleOn } from './ruling.js';
import { attemptInTransaction } from './transactional.js';

/** A race for a key is mostly over in moments. A longer wait is the workflow's. */
const BUSY_WAITS_MS = [10, 25, 50, 100, 250, 500];

/** Takes a write to an outcome, or to a person. After every attempt it asks the ledger again what has happened. */
export async function performWrite(shop: Workshop, tool: WriteTool, write: Admitted): Promise<CallReport> {
  const { journal } = shop;
  const { call, needsApproval } = write;
  const named = await settle(() => nameOf(tool, write));
  if (named.kind === 'threw') return settleWrite(journal, call, broken(call, named)).then(() => undefined);
  const { id } = named.value;
  if (call.dryRun) {
    await settleWrite(journal, call, { state: 'succeeded', result: '{"dry_run": true}', effectId: id, skipped: true });
    return undefined;
  }

  const repeatable = tool.effect === 'idempotent';
  for (const busyWait of BUSY_WAITS_MS) {
    const [effect, decision] = await Promise.all([readEffect(journal, id), readApproval(journal, call)]);
    const ruling = ruleOn({ call, effect, decision, needsApproval, repeatable });
    switch (ruling.kind) {
      case 'settle':
        await settleWrite(journal, call, {
          ...ruling.settlement,
          ...fitted(ruling.settlement, tool, call.direct),
          effectId: id,
        });
        return undefined;
      case 'wait':
        if (ruling.reason === 'in_doubt') await doubtEffect(journal, id);
        await markWaiting(journal, call, ruling.reason, id);
        return 'waiting';
      case 'busy':
        await sleep(busyWait);
        break;
      case 'attempt': {
        const ticket = await shop.throttle.admit(tool);
        if (!ticket) return 'throttled';
        const claim = { ...named.value, holder: randomUUID(), repeatable, approved: decision !== undefined };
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

/** A call keeps the effect that it was first given, even if a deploy has changed `key` since. */
function nameOf(tool: WriteTool, { call, input }: Admitted): EffectName {
  const key: unknown = tool.key(input, { runId: call.runId, asOf: call.asOf });
  // A key of `undefined` would make every call of the tool one effect.
  if ((typeof key !== 'string' || key === '') && !Number.isFinite(key)) {
    throw new TypeError(`The key of ${tool.name} must be text, and was ${JSON.stringify(key)}.`);
  }
  return { id: call.effectId ?? digest([tool.name, String(key)]), key: String(key) };
}
