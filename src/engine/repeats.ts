import { groupBy } from '../base/group-by.js';
import type { NewCall } from '../journal/entries.js';
import type { LostCall } from '../journal/lost-calls.js';

interface Circumstances {
  isLongRunning(tool: string): boolean;
  /** Whether a person asked for failed calls to be tried again. */
  byRetry: boolean;
  /** How many recoveries in a row have finished no new call. */
  barren: number;
}

/** Pairs each new call with the first lost call that has its tool and input. A lost call is used once at most. */
export function matchRepeats(calls: NewCall[], lost: LostCall[], circumstances: Circumstances): NewCall[] {
  const lines = groupBy(lost.toReversed(), ({ digest }) => digest);
  return calls.map((call) => {
    const old = lines.get(call.digest)?.pop();
    return old ? { ...call, repeats: { seq: old.seq, copy: answers(old, call, circumstances) } } : call;
  });
}

function answers(old: LostCall, call: NewCall, { isLongRunning, byRetry, barren }: Circumstances): boolean {
  // A script and the model have different limits on a result.
  if (old.state === 'open' || old.direct !== (call.cell === null)) return false;
  // A failure gets another chance, unless it is so slow that it would park the run again, and so for ever.
  if (old.state === 'failed' || old.state === 'refused') return !byRetry && (barren > 0 || isLongRunning(old.tool));
  return old.write || !old.stale || isLongRunning(old.tool);
}
