// Claims that really overlap, on separate connections.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { recordApproval } from '../../src/journal/decisions.js';
import { appendEntry } from '../../src/journal/entries.js';
import { Journal } from '../../src/journal/journal.js';
import { claimEffect, lockCallAndFindClaim } from '../../src/journal/ledger.js';
import { migrate } from '../../src/journal/migrate.js';
import { insertRun } from '../../src/journal/runs.js';
import { markWaiting } from '../../src/journal/waiting.js';
import { freshEndpoints, unique } from '../support/harness.js';

let journal: Journal;

beforeAll(async () => {
  journal = new Journal((await freshEndpoints()).endpoints.databaseUrl);
  await migrate(journal);
});
afterAll(() => journal.close());

/** Creates a run with one open call. Returns a function that claims a new spelling of the key for that call. */
async function prepareClaim(keyDigest: string) {
  const call = { runId: unique(), seq: 1, job: 'job', asOf: new Date(), tool: 'pay', input: {}, digest: 'digest' };
  await insertRun(journal, { ...call, id: call.runId, dryRun: false, direct: false, taskQueue: 'queue' });
  const calls = [{ ...call, block: 0, useId: 'use' }];
  await appendEntry(journal, { runId: call.runId, n: 1, body: {}, position: { seq: 1 }, calls });
  const claim = { id: unique('effect'), key: 'key', keyDigest, inputDigest: 'input', holder: unique(), considered: [] };
  return Object.assign((sql) => claimEffect(sql, call, claim), { call, claim });
}

test('of many connections that claim spellings of one key at once, exactly one succeeds', async () => {
  for (let round = 0; round < 50; round++) {
    const claims = await Promise.all(Array.from({ length: 6 }, () => prepareClaim(`key ${round}`)));
    const attempts = await Promise.all(claims.map((claim) => claim(journal)));
    expect(attempts.filter(Boolean)).toEqual([1]);
  }
});

test('a claim in an open transaction keeps other spellings out, until it is rolled back', async () => {
  const [first, second] = [await prepareClaim('open'), await prepareClaim('open')];

  await journal.transaction(async (sql) => {
    expect([await first(sql), await second(journal)]).toEqual([1, undefined]);
    await sql.query('rollback');
  });

  expect([await second(journal), await first(journal)]).toEqual([1, undefined]);
});

test('a claim sees a spelling that was committed after its own statement began', async () => {
  const [first, second] = [await prepareClaim('late'), await prepareClaim('late')];
  const isWaiting = `select from pg_locks where locktype = 'advisory' and not granted and objid = 7
    and database = (select oid from pg_database where datname = current_database())`;
  // This makes the statement take its snapshot, and then wait just before it tests the key.
  const delayed = {
    query: (text, values) =>
      journal.query(text.replace('_key_is_clear($8', '_key_is_clear($8 || pg_advisory_xact_lock(7)::text'), values),
  };

  const { attempt } = await journal.transaction(async (sql) => {
    await sql.query('select pg_advisory_xact_lock(7)');
    const attempt = second(delayed);
    await expect.poll(() => journal.query(isWaiting), { timeout: 60_000 }).toHaveLength(1);
    expect(await first(journal)).toBe(1);
    return { attempt };
  });

  expect(await attempt).toBeUndefined();
});

test('an approved call cannot be claimed once a person has rejected it as a repeat', async () => {
  const { call, claim } = await prepareClaim('rejected');
  await markWaiting(journal, call, 'approval', claim);
  await recordApproval(journal, call, { verdict: 'approved', by: 'Ada' });
  await markWaiting(journal, call, 'possible_repeat', claim);
  await recordApproval(journal, call, { verdict: 'rejected', by: 'Ada' });

  // The worker read the approval before the rejection was made.
  expect(await claimEffect(journal, call, { ...claim, approved: true })).toBeUndefined();
});

test('a worker that is about to refuse a call learns whether another worker has claimed its effect', async () => {
  const claim = await prepareClaim('frozen');
  const isClaimed = () => journal.transaction((sql) => lockCallAndFindClaim(sql, claim.call));

  expect(await isClaimed()).toBe(false);
  await claim(journal);
  expect(await isClaimed()).toBe(true);
});
