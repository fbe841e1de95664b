// The model: what the bank and the people really did. It never reads the ledger, and checks what the workers do.

import assert from 'node:assert/strict';

/** Each invoice can be spelled in several ways, and each spelling is a key of its own. */
export const SPELLINGS = { 'INV-7': 7, 'inv 007': 7, 'Inv7 ': 7, 'INV-8': 8 };
export const APPROVAL_OVER = 1000;

export class World {
  /** Every attempt that left a worker, as `{ call, isInFlight, isApplied }`. */
  readonly requests: any[] = [];
  /** Every approval and rejection, as `{ call, verdict, reason }`. */
  readonly decisions: any[] = [];

  constructor(private readonly effect: string) {}

  findPayment(invoice: string) {
    return this.requests.find(({ call, isApplied }) => isApplied && call.input.invoice === invoice)?.call.input;
  }

  isInFlight(invoice: string) {
    return this.requests.some(({ call, isInFlight }) => isInFlight && call.input.invoice === invoice);
  }

  /** `knownDecisions` were made before the worker started. A later rejection in another run may come too late. */
  addRequest(call, knownDecisions) {
    const verdicts = this.decisions.filter((each) => isSameCall(each.call, call)).map(({ verdict }) => verdict);
    const wasRejected = knownDecisions.some((each) => each.verdict === 'rejected' && isSameInvoice(each.call, call));
    assert(!verdicts.includes('rejected'), `${call.id} was attempted after it was rejected`);
    assert(
      verdicts.includes('approved') || !(call.input.amount > APPROVAL_OVER || wasRejected),
      `${call.id} was attempted without approval`,
    );
    assert(call.run.status === 'running', `${call.id} was attempted after its run was cancelled`);
    const request = { call, isInFlight: true, isApplied: false };
    this.requests.push(request);
    return request;
  }

  /** Checks that nothing happened twice, and that each call was told the truth. */
  check(outcomes) {
    const applied = this.requests.filter(({ isApplied }) => isApplied).map(({ call }) => call);
    for (const call of applied) {
      const ofInvoice = applied.filter((other) => isSameInvoice(other, call));
      const ofKey = ofInvoice.filter(({ input }) => input.invoice === call.input.invoice);
      // The bank ignores a second request with the same idempotency key, provided that its input is the same.
      const payments =
        this.effect === 'idempotent' ? new Set(ofKey.map(({ input }) => input.amount)).size : ofKey.length;
      assert(payments === 1, `${call.input.invoice} was paid twice`);
      const unapproved = ofInvoice.filter((other) => !this.#isApprovedRepeat(other)).map(({ input }) => input.invoice);
      assert(new Set(unapproved).size <= 1, `${call.input.invoice} was paid under two spellings`);
    }
    for (const { call, state } of outcomes) {
      const isPaid = this.findPayment(call.input.invoice)?.amount === call.input.amount;
      if (state === 'succeeded') assert(isPaid, `${call.id} succeeded, but was not paid`);
      else assert(!applied.includes(call), `${call.id} was ${state}, but it was paid`);
    }
  }

  #isApprovedRepeat({ input }) {
    return this.decisions.some(
      ({ call, verdict, reason }) =>
        verdict === 'approved' && reason === 'possible_repeat' && call.input.invoice === input.invoice,
    );
  }
}

const isSameCall = (a, b) => a.run === b.run && a.digest === b.digest;
const isSameInvoice = (a, b) => SPELLINGS[a.input.invoice] === SPELLINGS[b.input.invoice];
