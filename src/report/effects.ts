import { groupBy } from '../base/group-by.js';
import type { EarlierWrite, WaitingCall } from '../definitions/run.js';
import type { Sql } from '../journal/journal.js';
import { type DecisionRecord, readDecisionRecords, readWrites, type WriteRecord } from '../journal/report-queries.js';
import { readWaiting, toWaitingCall } from '../journal/waiting.js';

export interface EffectRecord extends Pick<WriteRecord, 'tool' | 'key' | 'input' | 'result' | 'doneAt'> {
  call: string;
  outcome:
    | 'done'
    | 'reused'
    | 'in_doubt'
    | 'underway'
    | 'awaiting_approval'
    | 'possible_repeat'
    | 'rejected'
    | 'not_done'
    | 'skipped';
  /** The id of the run that performed the effect. */
  doneBy: string | null;
  /** The tool's name when the effect was performed, if it has been renamed since. */
  formerName: string | null;
  /** For a write that waits as a possible repeat, the write that it resembles. */
  earlier: EarlierWrite | null;
  decisions: Pick<DecisionRecord, 'verdict' | 'possibleRepeat' | 'by' | 'reason' | 'at'>[];
}

/** Returns each write of these runs with its outcome, and all the decisions on the runs or their writes. */
export async function readEffects(sql: Sql, runIds: string[]) {
  const writes = await readWrites(sql, runIds);
  const effectOwnerRunIds = writes.flatMap(({ ledgerRun }) => ledgerRun ?? []);
  const ledgerDigests = writes.flatMap(({ ledgerDigest }) => ledgerDigest ?? []);
  const decisions = await readDecisionRecords(sql, [...runIds, ...effectOwnerRunIds], ledgerDigests);
  const decisionsByDigest = groupBy(decisions, ({ digest }) => digest);
  const waiting = await readWaitingCalls(sql, writes);
  const effects = writes.map((write) => {
    const digests = new Set([write.digest, write.ledgerDigest ?? write.digest]);
    const candidates = [...digests].flatMap((digest) => decisionsByDigest.get(digest) ?? []);
    return buildEffectRecord(write, candidates, waiting.get(write.id));
  });
  return { effects, decisions };
}

async function readWaitingCalls(sql: Sql, writes: WriteRecord[]): Promise<Map<string, WaitingCall>> {
  const calls = new Map<string, WaitingCall>();
  for (const runId of new Set(writes.flatMap(({ mayBeWaiting, runId }) => (mayBeWaiting ? runId : [])))) {
    for (const call of (await readWaiting(sql, runId)).map(toWaitingCall)) calls.set(call.call, call);
  }
  return calls;
}

/** A write is shown with the decisions made on its own call, and on the call that performed its effect. */
function buildEffectRecord(write: WriteRecord, candidates: DecisionRecord[], waiting?: WaitingCall): EffectRecord {
  const { id: call, tool, key, input, result } = write;
  const onEffect = candidates.filter(
    (decision) => coversIdenticalCalls(decision) || decision.effectId === write.effectId,
  );
  const isOnCall = ({ runId, digest }: DecisionRecord) => runId === write.runId && digest === write.digest;
  // An effect in doubt can be confirmed as done from any run that waits on it, so that decision counts from any run.
  const ledToEffect = ({ runId, digest, verdict }: DecisionRecord) =>
    verdict === 'done' || (runId === write.ledgerRun && digest === write.ledgerDigest);

  const wasRejected = onEffect.some((decision) => isOnCall(decision) && decision.verdict === 'rejected');
  const outcome = classifyWrite(write, wasRejected, waiting?.reason);
  const isDone = outcome === 'done' || outcome === 'reused';
  const decisions = onEffect
    .filter((decision) => isOnCall(decision) || (isDone && ledToEffect(decision)))
    .map(({ verdict, possibleRepeat, by, reason, at }) => ({ verdict, possibleRepeat, by, reason, at }))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return {
    call,
    tool,
    key,
    input,
    outcome,
    result,
    doneBy: isDone ? write.ledgerRun : null,
    doneAt: isDone ? write.doneAt : null,
    formerName: isDone && write.ledgerTool !== tool ? write.ledgerTool : null,
    earlier: waiting?.earlier ?? null,
    decisions,
  };
}

/**
 * An ordinary approval or rejection covers all of a run's identical calls, even if they are separate effects. Any other
 * decision covers one effect.
 */
function coversIdenticalCalls({ verdict, possibleRepeat }: DecisionRecord): boolean {
  return !possibleRepeat && (verdict === 'approved' || verdict === 'rejected');
}

/** The ledger overrides the call's own state, because an effect in doubt can be resolved after its run has ended. */
function classifyWrite(
  write: WriteRecord,
  wasRejected: boolean,
  waitsFor?: WaitingCall['reason'],
): EffectRecord['outcome'] {
  if (write.skipped) return 'skipped';
  if (write.state === 'declined') return wasRejected ? 'rejected' : 'not_done';
  if (write.ledger === 'done') return write.own ? 'done' : 'reused';
  if (write.ledger === 'in_doubt') return 'in_doubt';
  if (write.ledger === 'open') return 'underway';
  if (waitsFor === 'approval') return 'awaiting_approval';
  if (waitsFor === 'possible_repeat') return 'possible_repeat';
  return wasRejected ? 'rejected' : 'not_done';
}
