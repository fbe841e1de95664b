import { groupBy } from '../base/group-by.js';
import type { DecisionRecord, WriteRecord } from '../journal/report-queries.js';

export interface EffectRecord extends Pick<WriteRecord, 'tool' | 'key' | 'input' | 'result' | 'doneAt'> {
  call: string;
  outcome: 'done' | 'reused' | 'in_doubt' | 'underway' | 'awaiting_approval' | 'rejected' | 'not_done' | 'skipped';
  /** The id of the run that performed the effect. */
  doneBy: string | null;
  decisions: Pick<DecisionRecord, 'verdict' | 'by' | 'reason' | 'at'>[];
}

/** Returns each write with its outcome, and with the decisions made in its own run or in the run that performed it. */
export function buildEffectRecords(writes: WriteRecord[], allDecisions: DecisionRecord[]): EffectRecord[] {
  const decisionsByDigest = groupBy(allDecisions, ({ digest }) => digest);
  return writes.map((write) => {
    const { id: call, runId, tool, key, input, result } = write;
    const candidates = decisionsByDigest.get(write.digest) ?? [];
    const wasRejected = candidates.some((decision) => decision.runId === runId && decision.verdict === 'rejected');
    const outcome = classifyWrite(write, wasRejected);
    const isDone = outcome === 'done' || outcome === 'reused';
    const doneBy = isDone ? write.ledgerRun : null;
    // An effect in doubt can be confirmed as done from any run that waits on it, so that decision counts from any run.
    const decisions = candidates
      .filter((decision) => [runId, doneBy].includes(decision.runId) || (isDone && decision.verdict === 'done'))
      .map(({ verdict, by, reason, at }) => ({ verdict, by, reason, at }));
    return { call, tool, key, input, outcome, result, doneBy, doneAt: isDone ? write.doneAt : null, decisions };
  });
}

/** The ledger overrides the call's own state, because an effect in doubt can be resolved after its run has ended. */
function classifyWrite(write: WriteRecord, wasRejected: boolean): EffectRecord['outcome'] {
  if (write.skipped) return 'skipped';
  if (write.state === 'declined') return wasRejected ? 'rejected' : 'not_done';
  if (write.ledger === 'done') return write.own ? 'done' : 'reused';
  if (write.ledger === 'in_doubt') return 'in_doubt';
  if (write.ledger === 'open') return 'underway';
  if (write.awaitsApproval) return 'awaiting_approval';
  return wasRejected ? 'rejected' : 'not_done';
}
