import type { WaitingCall } from '../definitions/run.js';
import type { OpenCall, Settlement } from '../journal/calls.js';
import type { Approvals } from '../journal/decisions.js';
import type { LedgerEntry } from '../journal/effect-search.js';
import { errorOutcome, rejectionOutcome } from './outcome.js';

export type WriteAction =
  | { kind: 'settle'; settlement: Settlement }
  | { kind: 'wait'; reason: WaitingCall['reason'] }
  /** Another attempt will decide what becomes of this effect. Decide again when that attempt has ended. */
  | { kind: 'busy' }
  | { kind: 'attempt' };

export interface WriteState extends Approvals {
  call: Pick<OpenCall, 'runId' | 'seq' | 'tool' | 'digest'>;
  /** What the ledger has for the call's tool and key. */
  effect: LedgerEntry | undefined;
  /** Whether `effect` has the call's input, apart from notes. */
  sameInput: boolean;
  /** An effect with another key that the call may be repeating. */
  similar?: { leased?: boolean };
  needsApproval: boolean;
  /** Whether the write may be retried when the outcome of an attempt is unknown. */
  idempotent: boolean;
}

/** Decides whether a write is attempted, answered from the ledger, refused, or made to wait for a person. */
export function decideWrite(state: WriteState): WriteAction {
  const { call, effect, similar, approval, repeatApproval } = state;
  // A decision on this one effect overrules a decision on all calls with this input.
  const decision = repeatApproval ?? approval;
  const rejection = decision?.verdict === 'rejected' ? decision : undefined;
  const isTaken = effect && effect.state !== 'free';
  if (isTaken) {
    if (effect.state === 'open' && effect.leased) return { kind: 'busy' };
    if (!state.sameInput) {
      const message = `${call.tool} has already been called for this key with a different input, so this call was not made. Send that same input to get its result, or leave it.`;
      const detail = `The key was taken by run ${effect.runId}, with a different input.`;
      return { kind: 'settle', settlement: errorOutcome('refused', message, detail) };
    }
    if (effect.outcome) {
      const isOwnEffect = effect.runId === call.runId && effect.seq === call.seq;
      return { kind: 'settle', settlement: { ...effect.outcome, reusedFrom: isOwnEffect ? null : effect.runId } };
    }
    // A rejection cannot stop a write that this run has already attempted.
    const rejectedTooLate = rejection && effect.runId === call.runId;
    const mayRetry = effect.state === 'open' && state.idempotent && !rejectedTooLate;
    if (!mayRetry) return { kind: 'wait', reason: 'in_doubt' };
    // This call has other notes than the call that claimed the key. The other system may refuse an idempotency key that
    // is sent again with a different input, so only the claiming call retries.
    if (effect.digest !== call.digest && !rejection) return { kind: 'busy' };
  }
  if (rejection) return { kind: 'settle', settlement: rejectionOutcome(rejection) };
  if (similar && !isTaken && !repeatApproval) {
    return similar.leased ? { kind: 'busy' } : { kind: 'wait', reason: 'possible_repeat' };
  }
  // A key that a person once rejected needs approval again, even if the tool's rule does not ask for it.
  if (!decision && (state.needsApproval || effect?.rejected)) return { kind: 'wait', reason: 'approval' };
  return effect?.leased ? { kind: 'busy' } : { kind: 'attempt' };
}
