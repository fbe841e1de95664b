-- The ledger records enough about each effect to recognise a write that resembles it. For the effects of format 1,
-- `backfillEffectDigests` fills in these columns, so that this migration does not lock the ledger for long.
alter table durable_ptc._effects
  add scope text,
  add job text,
  add as_of timestamptz,
  -- Of the key without letter case, punctuation or leading zeros.
  add key_digest text,
  -- Of the input without the tool's name and notes.
  add input_digest text,
  -- Of the input's values that appear in the key.
  add key_values_digest text;
create index on durable_ptc._effects (key_digest);
create index on durable_ptc._effects (input_digest, as_of);
create index on durable_ptc._effects (key_values_digest, as_of);
create index on durable_ptc._effects (id) where input_digest is null and digest is not null;

-- Tests that no spelling of a key has been claimed, other than the effects that the caller has already considered.
-- The function is volatile, so its query sees every claim that committed before it got the lock.
create function durable_ptc._key_is_clear(wanted text, considered text[]) returns boolean
language plpgsql set enable_seqscan = off as $$
begin
  if not pg_try_advisory_xact_lock(hashtextextended('durable_ptc.key.' || wanted, 0)) then return false; end if;
  return not exists (
    select from durable_ptc._effects where key_digest = wanted and state <> 'free' and id <> all(considered));
end $$;

alter table durable_ptc._calls
  drop constraint _calls_waits_check,
  add check (waits in ('approval', 'in_doubt', 'possible_repeat')),
  -- For a waiting write: the `key_digest` of its effect, and for a possible repeat the id of the earlier effect.
  add key_digest text,
  add resembles text,
  -- A write whose tool has no business key, so that its input is all that identifies it.
  add keyed_by_input boolean not null default false,
  -- A call that its tool declined, where that was not an ordinary answer. It makes the run incomplete.
  add unexpected boolean not null default false,
  -- A refused or declined call whose work a later call has done. It is set when the run ends.
  add corrected boolean not null default false;
create index on durable_ptc._calls (run_id, digest) where keyed_by_input;

-- Runs that ended under format 1 keep their verdict: any later cell or turn without a refusal corrected a refusal.
with steps as (
  select run_id, tool, seq, bool_or(state = 'refused') over step as refused, min(seq) over step as first_seq
  from durable_ptc._calls
  where run_id in (
    select c.run_id from durable_ptc._calls c join durable_ptc._runs r on r.id = c.run_id
    where c.state = 'refused' and r.status <> 'running')
  window step as (
    partition by run_id, tool, case when tool = 'submit_result' then seq::text else coalesce(cell, entry::text) end)
), last_clean_steps as (
  select run_id, tool, max(first_seq) as seq from steps where not refused group by run_id, tool
)
update durable_ptc._calls c set corrected = true from last_clean_steps s
where c.run_id = s.run_id and c.tool = s.tool and c.state = 'refused' and c.seq < s.seq;

-- A decision about a possible repeat names the new effect, so it is separate from an approval of the same input.
alter table durable_ptc._decisions add repeat_id text not null default '';
drop index durable_ptc._decisions_run_id_digest_idx;
create unique index on durable_ptc._decisions (run_id, digest, repeat_id) where verdict in ('approved', 'rejected');

-- A call needs no decision once its effect is done or in doubt, or while another call is doing it.
-- Without `offset 0`, a plan that was cached while the tables were small reads each of them whole.
create or replace view durable_ptc._waiting as
select c.*
from durable_ptc._calls c
where c.state = 'open' and case
  when c.waits in ('approval', 'possible_repeat') then
    not exists (
      select from durable_ptc._decisions d
      where d.run_id = c.run_id and d.digest = c.digest and d.verdict in ('approved', 'rejected')
        and d.repeat_id = case when c.waits = 'approval' then '' else c.effect_id end offset 0)
    and exists (select from durable_ptc._runs r where r.id = c.run_id and r.status = 'running' offset 0)
    and not exists (
      select from durable_ptc._effects e
      where e.id = c.effect_id and (e.state in ('done', 'in_doubt') or (e.state = 'open' and e.held_until > now())) offset 0)
  when c.waits = 'in_doubt' then
    exists (select from durable_ptc._effects e where e.id = c.effect_id and e.state = 'in_doubt' offset 0)
  else false
end;

create or replace view durable_ptc.effects as
select id, tool, key, state, run_id, run_id || '#' || seq as call_id, attempts, rejected, done_at, scope
from durable_ptc._effects;

-- The tools that have thrown RetryLater. Like the other limits, this need not survive a crash.
create unlogged table durable_ptc._tool_backoffs (tool text primary key, until timestamptz not null);
