import type { OpenCall, Settlement } from '../journal/calls.js';
import type { Decision } from '../journal/decisions.js';
import type { LedgerEntry } from '../journal/ledger.js';
import { rejection } from './approval.js';
import { errorOutcome } from './outcome.js';

export type Ruling =
  | { kind: 'settle'; settlement: Settlement }
  | { kind: 'wait'; reason: 'approval' | 'in_doubt' }
  /** Another attempt holds the key, and its outcome will decide. */
  | { kind: 'busy' }
  | { kind: 'attempt' };

export interface Facts {
  call: Pick<OpenCall, 'runId' | 'seq' | 'tool' | 'digest'>;
  effect: LedgerEntry | undefined;
  decision: Decision | undefined;
  needsApproval: boolean;
  /** Whether an attempt of unknown outcome may be followed by another. */
  repeatable: boolean;
}

/** What becomes of a write, given the ledger and what people have decided. */
export function decideWrite({ call, effect, decision, needsApproval, repeatable }: Facts): Ruling {
  if (effect && effect.state !== 'free') {
    if (effect.state === 'open' && effect.leased) return { kind: 'busy' };
    if (effect.digest !== call.digest) {
      const message = `${call.tool} has already been called for this key with a different input, so this call was not made. Send that same input to get its result, or leave it.`;
      return {
        kind: 'settle',
        settlement: errorOutcome(
          'refused',
          message,
          `The key was taken by run ${effect.runId}, with a different input.`,
        ),
      };
    }
    if (effect.outcome) {
      const own = effect.runId === call.runId && effect.seq === call.seq;
      return { kind: 'settle', settlement: { ...effect.outcome, reusedFrom: own ? null : effect.runId } };
    }
    // A no comes too late for a write that this run has already tried, and that may have gone through.
    const rejectedLate = decision?.verdict === 'rejected' && effect.runId === call.runId;
    if (effect.state === 'in_doubt' || !repeatable || rejectedLate) return { kind: 'wait', reason: 'in_doubt' };
  }
  if (decision?.verdict === 'rejected') return { kind: 'settle', settlement: rejection(decision) };
  if (!decision && (needsApproval || effect?.rejected)) return { kind: 'wait', reason: 'approval' };
  return effect?.leased ? { kind: 'busy' } : { kind: 'attempt' };
}
