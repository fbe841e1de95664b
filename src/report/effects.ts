import { groupBy } from '../base/group-by.js';
import type { DecisionRecord, WriteRecord } from '../journal/report-queries.js';

export interface EffectRecord extends Pick<WriteRecord, 'tool' | 'key' | 'input' | 'result' | 'doneAt'> {
  call: string;
  outcome: 'done' | 'reused' | 'in_doubt' | 'underway' | 'awaiting_approval' | 'rejected' | 'not_done' | 'skipped';
  /** The run that did the effect. */
  doneBy: string | null;
  decisions: Pick<DecisionRecord, 'verdict' | 'by' | 'reason' | 'at'>[];
}

/** Each write with what became of it, and who decided so: in its own run, or in the run that did it. */
export function effectsOf(writes: WriteRecord[], decisions: DecisionRecord[]): EffectRecord[] {
  const byInput = groupBy(decisions, ({ digest }) => digest);
  return writes.map((write) => {
    const { id: call, runId, tool, key, input, result } = write;
    const decided = byInput.get(write.digest) ?? [];
    const rejected = decided.some((each) => each.runId === runId && each.verdict === 'rejected');
    const outcome = outcomeOf(write, rejected);
    const isDone = outcome === 'done' || outcome === 'reused';
    const doneBy = isDone ? write.ledgerRun : null;
    // A doubt is about the effect itself, and may be resolved from any run that waits on it.
    const relevant = decided.filter(
      (each) => [runId, doneBy].includes(each.runId) || (isDone && each.verdict === 'done'),
    );
    return {
      ...{ call, tool, key, input, outcome, result, doneBy },
      doneAt: isDone ? write.doneAt : null,
      decisions: relevant.map(({ verdict, by, reason, at }) => ({ verdict, by, reason, at })),
    };
  });
}

/** The ledger has the last word, since a doubt can be resolved after its run has ended. */
function outcomeOf(write: WriteRecord, rejected: boolean): EffectRecord['outcome'] {
  if (write.skipped) return 'skipped';
  if (write.state === 'declined') return rejected ? 'rejected' : 'not_done';
  if (write.ledger === 'done') return write.own ? 'done' : 'reused';
  if (write.ledger === 'in_doubt') return 'in_doubt';
  if (write.ledger === 'open') return 'underway';
  if (write.awaitsApproval) return 'awaiting_approval';
  return rejected ? 'rejected' : 'not_done';
}
