import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchRepeats } from '../../src/engine/repeats.js';

const DEFAULTS = { isLongRunning: (tool) => tool === 'long', byRetry: false, recoveriesWithoutProgress: 0 };
const newCall = (digest) => ({ digest, cell: 'new' });
const lost = (fields) => ({ seq: 1, tool: 'quick', digest: 'a', state: 'succeeded', direct: false, ...fields });

test.each([
  ['a read', {}, {}, true],
  ["a read's ToolError", { state: 'declined' }, {}, true],
  ['a stale read', { stale: true }, {}, false],
  ['a stale long-running read', { stale: true, tool: 'long' }, {}, true],
  ['an old write', { stale: true, write: true }, {}, true],
  ["an old write's rejection, after a retry", { stale: true, write: true, state: 'declined' }, { byRetry: true }, true],
  ['a direct call, for one from code', { direct: true }, {}, false],
  ['a call with no outcome', { state: 'open' }, {}, false],
  ['a failure', { state: 'failed' }, {}, false],
  ['a refusal', { state: 'refused' }, {}, false],
  ['a failure, after a recovery without progress', { state: 'failed' }, { recoveriesWithoutProgress: 1 }, true],
  ['a long-running failure', { state: 'failed', tool: 'long' }, {}, true],
  ['a long-running failure, after a retry', { state: 'failed', tool: 'long' }, { byRetry: true }, false],
])('whether a repeated call reuses the outcome of %s', (_, old, recovery, copy) => {
  const [call] = matchRepeats([newCall('a')], [lost(old)], { ...DEFAULTS, ...recovery });
  expect(call.repeats).toEqual({ seq: 1, copy });
});

test('the nth call with an input repeats the nth lost call with that input, and no other', () => {
  const digests = fc.array(fc.constantFrom('a', 'b', 'c'));
  fc.assert(
    fc.property(digests, digests, (before, now) => {
      const old = before.map((digest, seq) => lost({ digest, seq }));
      const calls = matchRepeats(now.map(newCall), old, DEFAULTS);

      expect(calls.map(({ digest }) => digest)).toEqual(now);
      for (const digest of now) {
        const [lostCalls, repeats] = [old, calls].map((list) => list.filter((call) => call.digest === digest));
        expect(repeats.map((call) => call.repeats?.seq)).toEqual(repeats.map((_, nth) => lostCalls[nth]?.seq));
      }
    }),
    { seed: 3 },
  );
});
