import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runChunks, toRanges } from '../../src/workflows/call-group.js';

const anyGroup = fc.record({
  seqs: fc.uniqueArray(fc.integer({ min: 1, max: 60 })),
  chunk: fc.integer({ min: 1, max: 5 }),
  width: fc.integer({ min: 1, max: 5 }),
});

test('each call is either run to its end once or returned as unstarted, with at most `width` chunks in flight', () =>
  fc.assert(
    fc.asyncProperty(anyGroup, fc.array(fc.boolean()), fc.nat(40), async ({ seqs, ...group }, throttles, maxStarts) => {
      const finished = [];
      let [starts, inFlight] = [0, 0];
      const { unstarted } = await runChunks(
        { ...group, ranges: toRanges(seqs) },
        {
          mayStart: () => starts < maxStarts,
          async run(chunk) {
            const throttled = throttles[starts++];
            expect(++inFlight).toBeLessThanOrEqual(group.width);
            expect(chunk.length).toBeLessThanOrEqual(group.chunk);
            await new Promise(setImmediate);
            inFlight--;
            if (!throttled) finished.push(...chunk);
            return throttled ? 'throttled' : undefined;
          },
        },
      );

      expect([...finished, ...unstarted.flat()].sort()).toEqual(seqs.toSorted());
      expect(unstarted.length === 0 || starts === maxStarts).toBe(true);
    }),
    { seed: 3 },
  ));
