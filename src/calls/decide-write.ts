import type { WaitingCall } from '../definitions/run.js';
import type { OpenCall, Settlement } from '../journal/calls.js';
import type { Decision } from '../journal/decisions.js';
import type { LedgerEntry } from '../journal/ledger.js';
import { errorOutcome, rejectionOutcome } from './outcome.js';

export type WriteAction =
  | { kind: 'settle'; settlement: Settlement }
  | { kind: 'wait'; reason: WaitingCall['reason'] }
  /** Another attempt has the lease on this effect. Decide again when that attempt has ended. */
  | { kind: 'busy' }
  | { kind: 'attempt' };

export interface WriteState {
  call: Pick<OpenCall, 'runId' | 'seq' | 'tool' | 'digest'>;
  /** What the ledger has for the call's tool and key. */
  effect: LedgerEntry | undefined;
  /** A person's approval or rejection of this call. */
  decision: Decision | undefined;
  needsApproval: boolean;
  /** Whether the write is idempotent, so that an attempt of unknown outcome may be retried. */
  repeatable: boolean;
}

/** Decides whether a write is attempted, answered from the ledger, refused, or made to wait for a person. */
export function decideWrite({ call, effect, decision, needsApproval, repeatable }: WriteState): WriteAction {
  if (effect && effect.state !== 'free') {
    if (effect.state === 'open' && effect.leased) return { kind: 'busy' };
    if (effect.digest !== call.digest) {
      const message = `${call.tool} has already been called for this key with a different input, so this call was not made. Send that same input to get its result, or leave it.`;
      const detail = `The key was taken by run ${effect.runId}, with a different input.`;
      return { kind: 'settle', settlement: errorOutcome('refused', message, detail) };
    }
    if (effect.outcome) {
      const isOwnEffect = effect.runId === call.runId && effect.seq === call.seq;
      return { kind: 'settle', settlement: { ...effect.outcome, reusedFrom: isOwnEffect ? null : effect.runId } };
    }
    // A rejection cannot stop a write that this run has already attempted.
    const rejectedTooLate = decision?.verdict === 'rejected' && effect.runId === call.runId;
    if (effect.state === 'in_doubt' || !repeatable || rejectedTooLate) return { kind: 'wait', reason: 'in_doubt' };
  }
  if (decision?.verdict === 'rejected') return { kind: 'settle', settlement: rejectionOutcome(decision) };
  if (!decision && (needsApproval || effect?.rejected)) return { kind: 'wait', reason: 'approval' };
  return effect?.leased ? { kind: 'busy' } : { kind: 'attempt' };
}
