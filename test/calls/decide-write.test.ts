import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decideWrite } from '../../src/calls/decide-write.js';

const call = { runId: 'this', seq: 1, tool: 'pay', digest: 'same' };
const outcome = { state: 'succeeded', result: 'receipt' };
const effectIn = (state, fields = {}) => ({
  state,
  runId: 'other',
  seq: 1,
  digest: 'same',
  leased: false,
  rejected: false,
  outcome: state === 'done' ? outcome : null,
  ...fields,
});
const [approved, rejected] = ['approved', 'rejected'].map((verdict) => ({ verdict, by: 'treasurer' }));

function decide(state) {
  const sameInput = state.effect?.digest !== 'other';
  const action = decideWrite({ call, sameInput, needsApproval: false, idempotent: false, ...state });
  if (action.kind === 'settle') return action.settlement.reusedFrom ? 'reused' : action.settlement.state;
  return action.kind === 'wait' ? action.reason : action.kind;
}

test.each([
  ['a new key', {}, 'attempt'],
  ['a freed key, with another input', { effect: effectIn('free', { digest: 'other' }) }, 'attempt'],
  ['a freed key whose attempt is still running', { effect: effectIn('free', { leased: true }) }, 'busy'],
  ['an effect in progress', { effect: effectIn('open', { leased: true }) }, 'busy'],
  ['another input in progress', { effect: effectIn('open', { leased: true, digest: 'other' }) }, 'busy'],
  ['an attempt that died', { effect: effectIn('open') }, 'in_doubt'],
  ['an idempotent attempt that died', { effect: effectIn('open'), idempotent: true }, 'attempt'],
  ['an idempotent effect in doubt', { effect: effectIn('in_doubt'), idempotent: true }, 'in_doubt'],
  ['an effect that is done', { effect: effectIn('done'), needsApproval: true }, 'reused'],
  ['an effect that this call did', { effect: effectIn('done', { runId: 'this' }) }, 'succeeded'],
  ['an effect done with another input', { effect: effectIn('done', { digest: 'other' }) }, 'refused'],
  ['a need for approval', { needsApproval: true }, 'approval'],
  ['an approval', { needsApproval: true, approval: approved }, 'attempt'],
  ['a rejection', { approval: rejected }, 'declined'],
  [
    'a rejection after an attempt',
    { effect: effectIn('open', { runId: 'this' }), idempotent: true, approval: rejected },
    'in_doubt',
  ],
  ['a key that was once rejected', { effect: effectIn('free', { rejected: true }) }, 'approval'],
  ['that key, approved', { effect: effectIn('free', { rejected: true }), approval: approved }, 'attempt'],
  ['an effect done with other notes', { effect: effectIn('done', { digest: 'other notes' }) }, 'reused'],
  ['retries with other notes', { effect: effectIn('open', { digest: 'other notes' }), idempotent: true }, 'busy'],
  ['a similar effect', { similar: {} }, 'possible_repeat'],
  ['a similar effect in progress', { similar: { leased: true } }, 'busy'],
  ['a similar effect and an ordinary approval', { similar: {}, approval: approved }, 'possible_repeat'],
  ['a similar effect and an ordinary rejection', { similar: {}, approval: rejected }, 'declined'],
  ['a similar effect, when its own is done', { similar: {}, effect: effectIn('done') }, 'reused'],
  [
    'a similar effect, when its own may be retried',
    { similar: {}, effect: effectIn('open'), idempotent: true },
    'attempt',
  ],
  ['an approved repeat', { similar: {}, needsApproval: true, repeatApproval: approved }, 'attempt'],
  ['an approved repeat of a rejected call', { similar: {}, approval: rejected, repeatApproval: approved }, 'attempt'],
  ['a rejected repeat of an approved call', { similar: {}, approval: approved, repeatApproval: rejected }, 'declined'],
])('what happens to a write, given %s', (_, state, expected) => {
  expect(decide(state)).toBe(expected);
});

test('a write is attempted only if that can be neither a second effect nor an unapproved one', () => {
  const effect = fc
    .tuple(
      fc.constantFrom('free', 'open', 'in_doubt', 'done'),
      fc.record({
        digest: fc.constantFrom('same', 'other notes', 'other'),
        leased: fc.boolean(),
        rejected: fc.boolean(),
      }),
    )
    .map(([state, fields]) => effectIn(state, fields));
  const anyState = fc.record({
    effect: fc.option(effect, { nil: undefined }),
    similar: fc.constantFrom(undefined, { leased: false }, { leased: true }),
    approval: fc.constantFrom(undefined, approved, rejected),
    repeatApproval: fc.constantFrom(undefined, approved, rejected),
    needsApproval: fc.boolean(),
    idempotent: fc.boolean(),
  });

  fc.assert(
    fc.property(anyState, (state) => {
      const { effect = effectIn('free'), similar, approval, repeatApproval, needsApproval, idempotent } = state;
      const decision = repeatApproval ?? approval;
      const repeats = idempotent && effect.state === 'open' && effect.digest === 'same';
      const safe = !effect.leased && (repeats || (effect.state === 'free' && (!similar || !!repeatApproval)));
      const allowed = decision ? decision === approved : !needsApproval && !effect.rejected;
      expect(decide(state) === 'attempt').toBe(safe && allowed);
    }),
    { seed: 3, numRuns: 5000 },
  );
});
