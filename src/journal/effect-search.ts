// Finds the ledger entries that matter to a new write: its own, and those that it may be repeating.

import type { CallKey, OpenCall, Outcome } from './calls.js';
import type { Sql } from './journal.js';
import { arrayParam } from './journal.js';

export interface LedgerEntry extends CallKey {
  id: string;
  tool: string;
  scope: string | null;
  state: 'free' | 'open' | 'in_doubt' | 'done';
  /** Whether an attempt is still running. */
  leased: boolean;
  /** Null unless the entry's id is one of the search's `ids`. */
  outcome: Outcome | null;
  /** Whether a person has ever rejected a call with this key. */
  rejected: boolean;
  /** The digest of the call that claimed the effect. */
  digest: string | null;
  keyDigest: string | null;
  inputDigest: string | null;
  keyValuesDigest: string | null;
  job: string | null;
  asOf: Date;
  /** `key`, `input`, `taskQueue` and `hadNewTool` are null once the run that claimed the effect has been purged. */
  key: string | null;
  input: unknown;
  taskQueue: string | null;
  /** Whether the run that claimed the effect also had the new write's tool. */
  hadNewTool: boolean | null;
}

export interface EffectSearch {
  /** The ids that the write's own effect may have. */
  ids: string[];
  tool: string;
  keyDigest: string;
  keyValuesDigests: string[];
  inputDigests: string[];
  asOf: Date;
}

/** A recurring effect can have many entries with one digest. Only this many before and after the run's date are read. */
const MAX_WITH_SAME_DIGEST = 10;

export function searchEffects(sql: Sql, search: EffectSearch): Promise<LedgerEntry[]> {
  const ownIds = arrayParam('$1', 'text');
  const nearest = (column: string, comparison: string, order: string) =>
    `(select id from durable_ptc._effects where ${column} = wanted.digest and as_of ${comparison} $6
      order by as_of ${order} limit ${MAX_WITH_SAME_DIGEST})`;
  const withDigest = (column: string, digests: string) =>
    `select e.id from unnest(${arrayParam(digests, 'text')}) wanted(digest),
       lateral (${nearest(column, '<=', 'desc')} union all ${nearest(column, '>', 'asc')}) e`;
  return sql.query(
    `select e.id, e.tool, e.scope, e.state, e.held_until > clock_timestamp() as leased, e.rejected, e.digest, e.key,
       case when e.id = any(${ownIds}) then e.outcome end as outcome, e.key_digest as "keyDigest",
       e.input_digest as "inputDigest", e.key_values_digest as "keyValuesDigest",
       e.run_id as "runId", e.seq, e.job, e.as_of as "asOf",
       (select input from durable_ptc._calls where run_id = e.run_id and seq = e.seq),
       r.task_queue as "taskQueue", r.contracts ? $2 as "hadNewTool"
     from unnest(array(
       select unnest(${ownIds})
       union select id from durable_ptc._effects where key_digest = $3
       union ${withDigest('key_values_digest', '$4')}
       union ${withDigest('input_digest', '$5')})) found(id)
     cross join lateral (select * from durable_ptc._effects where id = found.id limit 1) e
     left join lateral (select task_queue, contracts from durable_ptc._runs where id = e.run_id limit 1) r on true
     order by e.as_of desc`,
    [search.ids, search.tool, search.keyDigest, search.keyValuesDigests, search.inputDigests, search.asOf],
  );
}

/** Returns writes of the call's tool that were done in a lost cell, and that Claude has not requested again. */
export function readUnrepeatedWrites(sql: Sql, { runId, tool }: OpenCall): Promise<{ id: string; input: unknown }[]> {
  return sql.query(
    `select effect_id as id, input from durable_ptc._calls
     where run_id = $1 and lost is not null and effect_id is not null and tool = $2 and state = 'succeeded'
       and not repeated order by origin limit 100`,
    [runId, tool],
  );
}
