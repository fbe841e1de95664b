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
  const action = decideWrite({ call, needsApproval: false, repeatable: false, ...state });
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
  ['an idempotent attempt that died', { effect: effectIn('open'), repeatable: true }, 'attempt'],
  ['an idempotent effect in doubt', { effect: effectIn('in_doubt'), repeatable: true }, 'in_doubt'],
  ['an effect that is done', { effect: effectIn('done'), needsApproval: true }, 'reused'],
  ['an effect that this call did', { effect: effectIn('done', { runId: 'this' }) }, 'succeeded'],
  ['an effect done with another input', { effect: effectIn('done', { digest: 'other' }) }, 'refused'],
  ['a need for approval', { needsApproval: true }, 'approval'],
  ['an approval', { needsApproval: true, decision: approved }, 'attempt'],
  ['a rejection', { decision: rejected }, 'declined'],
  [
    'a rejection after an attempt',
    { effect: effectIn('open', { runId: 'this' }), repeatable: true, decision: rejected },
    'in_doubt',
  ],
  ['a key that was once rejected', { effect: effectIn('free', { rejected: true }) }, 'approval'],
  ['that key, approved', { effect: effectIn('free', { rejected: true }), decision: approved }, 'attempt'],
])('what happens to a write, given %s', (_, state, expected) => {
  expect(decide(state)).toBe(expected);
});

test('a write is attempted only if that can be neither a second effect nor an unapproved one', () => {
  const effect = fc
    .tuple(
      fc.constantFrom('free', 'open', 'in_doubt', 'done'),
      fc.record({ digest: fc.constantFrom('same', 'other'), leased: fc.boolean(), rejected: fc.boolean() }),
    )
    .map(([state, fields]) => effectIn(state, fields));
  const anyState = fc.record({
    effect: fc.option(effect, { nil: undefined }),
    decision: fc.constantFrom(undefined, approved, rejected),
    needsApproval: fc.boolean(),
    repeatable: fc.boolean(),
  });

  fc.assert(
    fc.property(anyState, (state) => {
      const { effect = effectIn('free'), decision, needsApproval, repeatable } = state;
      const repeats = repeatable && effect.state === 'open' && effect.digest === 'same';
      const safe = !effect.leased && (effect.state === 'free' || repeats);
      const allowed = decision ? decision === approved : !needsApproval && !effect.rejected;
      expect(decide(state) === 'attempt').toBe(safe && allowed);
    }),
    { seed: 3, numRuns: 2000 },
  );
});
