import { computeInputDigest, computeKeyDigest } from '../definitions/effect-key.js';
import type { Sql } from './journal.js';
import { computeKeyValuesDigest } from './key-values.js';

const PAGE_SIZE = 1000;

interface OldEffect {
  id: string;
  /** The key and the input are null if the effect's run has been purged. */
  key: string | null;
  input: unknown;
  digest: string;
}

/**
 * Fills in the columns that `searchEffects` needs, for effects that were recorded in journal format 1. SQL cannot
 * compute the digests, so each worker calls this before it starts. A purged effect has no input left, so its call's
 * digest is used instead.
 */
export async function backfillEffectDigests(sql: Sql): Promise<void> {
  let effects = await readOldEffects(sql, '');
  while (effects.length > 0) {
    await sql.query(
      `update durable_ptc._effects e
       set key_digest = d.key_digest, input_digest = d.input_digest, key_values_digest = d.key_values_digest,
         (job, as_of) = (
         select r.job, coalesce(r.as_of, e.done_at, now())
         from (select) one_row left join durable_ptc._runs r on r.id = e.run_id)
       from unnest($1::text[], $2::text[], $3::text[], $4::text[]) d(id, key_digest, input_digest, key_values_digest)
       where e.id = d.id and e.id = any($1) and e.input_digest is null`,
      [
        effects.map(({ id }) => id),
        effects.map(({ key }) => key && computeKeyDigest(key)),
        effects.map(({ input, digest }) => (input === null ? digest : computeInputDigest(input))),
        effects.map(({ key, input }) => key && computeKeyValuesDigest(key, input)),
      ],
    );
    effects = await readOldEffects(sql, effects.at(-1)?.id);
  }
}

/** Each page starts after the last one, so that no statement reads the rows that are already filled in. */
function readOldEffects(sql: Sql, afterId?: string): Promise<OldEffect[]> {
  return sql.query(
    `select id, key, digest, (select input from durable_ptc._calls where run_id = e.run_id and seq = e.seq)
     from durable_ptc._effects e where input_digest is null and digest is not null and id > $1
     order by id limit ${PAGE_SIZE}`,
    [afterId],
  );
}
