// Checks the ledger's real SQL against a model of the outside world, in many seeded interleavings.
// `npm run test:ledger` runs 10,000. LEDGER_SEEDS sets the range of seeds, such as 1-500, or 42 for one of them.

import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { Database } from './model/database.js';
import { simulateTimers } from './model/scheduler.js';
import { Simulation } from './model/simulation.js';

const [FIRST_SEED, LAST_SEED = FIRST_SEED] = (process.env.LEDGER_SEEDS ?? '1-30').split('-').map(Number);
/** Matches the part of a trace's line that names a fault or an outcome. */
const COUNTED_EVENT = /^(crash|freeze|cancel|start again|time passes)|(?<=: )timeout$|(?<= \()[a-z_ ]+(?=\)$)/;
const database = new Database();

beforeAll(() => database.open());
beforeAll(simulateTimers);
beforeEach(() => {
  database.rewrite = (text) => text;
});
afterAll(() => database.close());

/** Returns the trace of each seed. A failure is thrown with its seed and its trace. */
async function* simulate(first: number, last: number) {
  for (let seed = first; seed <= last; seed++) {
    if ((seed - first) % 50 === 0) await database.clear();
    const simulation = new Simulation(database, seed);
    const { trace } = simulation.scheduler;
    await simulation.run().catch((cause) => {
      throw new Error(`Seed ${seed}: ${cause.message}\n${trace.slice(0, 400).join('\n')}`, { cause });
    });
    yield trace;
  }
}

async function readTraces(first: number, last: number) {
  const traces = [];
  for await (const trace of simulate(first, last)) traces.push(trace);
  return traces;
}

test('in any interleaving no write happens twice, each call is told the truth, and all calls settle', {
  timeout: 90_000 + (LAST_SEED - FIRST_SEED) * 1000,
}, async () => {
  const counts = { steps: 0 };
  for await (const trace of simulate(FIRST_SEED, LAST_SEED)) {
    counts.steps += trace.length;
    for (const line of trace) {
      const kind = COUNTED_EVENT.exec(line)?.[0];
      if (kind) counts[kind] = (counts[kind] ?? 0) + 1;
    }
  }
  if (process.env.LEDGER_SEEDS) console.log(counts);
});

test('a seed always gives the same interleaving', async () => {
  expect(await readTraces(1, 4)).toEqual(await readTraces(1, 4));
});

test.each([
  [
    'a claim ignores other spellings',
    /durable_ptc._key_is_clear\(.*?\)/,
    '$$8::text || $$9::text[] is not null',
    /two spellings/,
  ],
  [
    'a claim takes over a once write',
    "e.state = 'open' and $6",
    "e.state = 'open' and ($6 or true)",
    /paid twice|but it was paid/,
  ],
  ['a write in doubt is freed', "set state = 'in_doubt'", "set state = 'free'", /paid twice|but it was paid/],
  ['a claim ignores a cancellation', 'r.stop is not null or', '', /after its run was cancelled/],
])('the model notices if %s', async (_fault, text, replacement, message) => {
  database.rewrite = (statement) => statement.replace(text, replacement);
  await expect(readTraces(1, 1000)).rejects.toThrow(message);
});
