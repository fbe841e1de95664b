import { groupBy } from '../base/group-by.js';
import type { NewCall } from '../journal/entries.js';
import type { LostCall } from '../journal/lost-calls.js';

interface RecoveryInfo {
  /** Whether a person retried the run, and so wants failed calls to run again. */
  byRetry: boolean;
  recoveriesWithoutProgress: number;
  isLongRunning(tool: string): boolean;
}

/** Pairs each new call with the first lost call that has its tool and input. A lost call is used at most once. */
export function matchRepeats(calls: NewCall[], lost: LostCall[], recovery: RecoveryInfo): NewCall[] {
  const unmatched = groupBy(lost.toReversed(), ({ digest }) => digest);
  return calls.map((call) => {
    const old = unmatched.get(call.digest)?.pop();
    return old ? { ...call, repeats: { seq: old.seq, copy: canReuseOutcome(old, call, recovery) } } : call;
  });
}

function canReuseOutcome(old: LostCall, call: NewCall, recovery: RecoveryInfo): boolean {
  // A direct call and a call from code have different limits on their results.
  if (old.state === 'open' || old.direct !== (call.cell === null)) return false;
  const longRunning = recovery.isLongRunning(old.tool);
  // A failed call runs again, unless it may be so slow that the run would miss every deadline and recover for ever.
  if (old.state === 'failed' || old.state === 'refused') {
    return !recovery.byRetry && (recovery.recoveriesWithoutProgress > 0 || longRunning);
  }
  if (old.unexpected) return !recovery.byRetry;
  return old.write || !old.stale || longRunning;
}
