import { randomUUID } from 'node:crypto';
import type { WriteTool } from '../definitions/tool.js';
import { readApprovals } from '../journal/decisions.js';
import type { CallContext } from './context.js';
import { decideWrite } from './decide-write.js';
import type { KeyedWrite } from './identify-write.js';
import { hasSameInput, readLedger } from './identify-write.js';
import { findSimilarEffect, isSpellingOfRejectedKey } from './possible-repeats.js';

/** Reads the ledger and people's decisions. Returns what to do, and the claim to make if that is an attempt. */
export async function planWrite(context: CallContext, tool: WriteTool, keyed: KeyedWrite) {
  const { call } = keyed;
  const { own: effect, others } = await readLedger(context, tool, call, keyed);
  const similar = await findSimilarEffect(context, tool, keyed, others);
  const write = { ...keyed, id: effect?.id ?? keyed.id, resembles: similar?.id };
  const approvals = await readApprovals(context.journal, call, write.id);
  const idempotent = tool.effect === 'idempotent';
  const action = decideWrite({
    call,
    effect,
    sameInput: !!effect && hasSameInput(effect, tool, call),
    similar,
    ...approvals,
    needsApproval: write.needsApproval || isSpellingOfRejectedKey(context.config, tool, write, others),
    idempotent,
  });
  const approved = (approvals.repeatApproval ?? approvals.approval)?.verdict === 'approved';
  // The claim fails if another spelling of the key has been claimed since these entries were read.
  const considered = others.filter(({ state }) => state !== 'free').map(({ id }) => id);
  return { write, action, claim: { ...write, holder: randomUUID(), idempotent, approved, considered } };
}
