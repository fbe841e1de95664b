import { computeInputDigest, computeKeyDigest } from '../definitions/effect-key.js';
import type { Sql } from './journal.js';

const PAGE_SIZE = 1000;

/**
 * Computes the digests by which `searchEffects` finds the effects that format 1 recorded. SQL cannot compute them, so
 * each worker does it before it starts. A purged effect has no key or input left, and keeps its call's digest.
 */
export async function backfillEffectDigests(sql: Sql): Promise<void> {
  for (;;) {
    const effects = await sql.query<{ id: string; key: string | null; digest: string; input: unknown }>(
      `select id, key, digest, (select input from durable_ptc._calls where run_id = e.run_id and seq = e.seq)
       from durable_ptc._effects e where input_digest is null and digest is not null limit ${PAGE_SIZE}`,
    );
    if (effects.length === 0) return;
    await sql.query(
      `update durable_ptc._effects e
       set key_digest = d.key_digest, input_digest = d.input_digest, as_of = coalesce(e.as_of, e.done_at, now())
       from unnest($1::text[], $2::text[], $3::text[]) d(id, key_digest, input_digest)
       where e.id = d.id and e.id = any($1) and e.input_digest is null`,
      [
        effects.map(({ id }) => id),
        effects.map(({ key }) => key && computeKeyDigest(key)),
        effects.map(({ input, digest }) => (input === null ? digest : computeInputDigest(input))),
      ],
    );
  }
}
