-- Tables that begin with an underscore are private. The views at the end are the public surface.
--
-- Whatever a user, a tool or Claude wrote is kept as `json`. Unlike `text` and `jsonb`, it holds NUL and lone
-- surrogates (as escapes), and keeps key order and every digit.

-- A batch's items are rows of `_runs`. Its status is worked out from theirs, in the view `batches`.
create table durable_ptc._batches (
  id text primary key,
  job text not null,
  dry_run boolean not null,
  pinned json,
  task_queue text not null,
  as_of timestamptz not null,
  -- Of its items. Null until a scheduled batch has them.
  digest text,
  concurrency integer,
  max_cost_usd double precision,
  cost_usd double precision not null default 0,
  -- Why it starts no more items.
  stopped_as text check (stopped_as in ('incomplete', 'failed', 'cancelled')),
  error json,
  created_at timestamptz not null default now(),
  -- Its start, or its latest retry.
  opened_at timestamptz not null default now()
);
create index on durable_ptc._batches (created_at);

create type durable_ptc._ending as (status text, output json, error json, ended_at timestamptz);

create table durable_ptc._runs (
  id text primary key,
  job text not null,
  input json not null,
  dry_run boolean not null,
  after_id text,
  pinned json,
  direct boolean not null default false,
  task_queue text not null,
  as_of timestamptz not null,
  batch_id text references durable_ptc._batches on delete cascade,
  item integer,
  -- An item that its batch has not started yet, or never did.
  queued boolean not null default false,
  -- How an item had ended when it was last queued for a retry.
  former durable_ptc._ending,
  -- A scheduled run whose input the schedule has yet to give.
  awaits_input boolean not null default false,

  -- Fixed when a worker begins the run. `settings` is null until then, and again after a retry.
  plan json,
  model text,
  contracts jsonb,
  settings json,
  retries integer not null default 0,
  -- The duration limit. It moves on by the time spent waiting for a person.
  overtime_at timestamptz,
  waiting_since timestamptz,
  -- The last entry after which a request may have reached the API.
  sent_after integer not null default 0,
  notice json,
  -- Why the run must end early: { status, error }.
  stop json,
  -- Whether a person has decided something since the run last left off waiting.
  decided boolean not null default false,
  -- It waits for a person, and nothing has happened since. A batch need not look at such items, however many they are.
  asleep boolean generated always as (waiting_since is not null and stop is null and not decided) stored,
  -- The ids of its root span, where workers trace.
  trace json,
  -- The latest charge, so that a statement which is sent twice counts once.
  last_charge text,

  status text not null default 'running'
    check (status in ('running', 'completed', 'incomplete', 'failed', 'cancelled')),
  text json,
  output json,
  error json,
  input_tokens bigint not null default 0,
  output_tokens bigint not null default 0,
  cache_read_tokens bigint not null default 0,
  cache_write_tokens bigint not null default 0,
  cost_usd double precision default 0,
  created_at timestamptz not null default now(),
  ended_at timestamptz
);
create index on durable_ptc._runs (created_at) where batch_id is null;
create index on durable_ptc._runs (after_id) where after_id is not null;
create index on durable_ptc._runs (id) where status = 'running' and model is not null;
create unique index on durable_ptc._runs (batch_id, item) where batch_id is not null;
create index on durable_ptc._runs (batch_id, queued, asleep, item) where batch_id is not null and status = 'running';

-- Runs and batches share one space of ids, as their workflows do. A row whose id is taken is not inserted.
create function durable_ptc._unless_taken() returns trigger language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtext('durable_ptc.id'), hashtext(new.id));
  if exists (select from durable_ptc._runs where id = new.id)
    or exists (select from durable_ptc._batches where id = new.id) then return null;
  end if;
  return new;
end $$;
create trigger unless_taken before insert on durable_ptc._batches
  for each row execute function durable_ptc._unless_taken();
create trigger unless_taken before insert on durable_ptc._runs
  for each row when (new.batch_id is null) execute function durable_ptc._unless_taken();

-- A run's log. It is only appended to, and the primary key lets one of two racing workers do so.
create table durable_ptc._entries (
  run_id text not null references durable_ptc._runs on delete cascade,
  n integer not null,
  body json not null,
  position json not null,
  -- The range of the entry's calls, which may be empty, and when the API stops waiting for them.
  first_seq integer not null,
  last_seq integer not null,
  deadline timestamptz,
  created_at timestamptz not null default clock_timestamp(),
  primary key (run_id, n)
);

create table durable_ptc._calls (
  run_id text not null references durable_ptc._runs on delete cascade,
  seq integer not null,
  entry integer not null,
  -- The call's place in its response or pause.
  block integer not null,
  use_id text not null,
  -- Null for a direct call.
  cell text,
  tool text not null,
  input json not null,
  -- Of the tool's name and the input.
  digest text not null,

  state text not null default 'open' check (state in ('open', 'succeeded', 'declined', 'refused', 'failed')),
  -- What Claude is told.
  result json,
  bytes integer not null default 0,
  -- What the last failed attempt threw. It may hold secrets, so it goes nowhere else.
  detail json,
  failures integer not null default 0,
  -- What Claude is told if the deadline comes before a later attempt succeeds.
  last_resort json,

  waits text check (waits in ('approval', 'in_doubt')),
  announced boolean not null default false,
  effect_id text,
  reused_from text,
  skipped boolean not null default false,

  -- Set when the call is cut from the transcript. A stale read answers no repeat.
  lost text check (lost in ('fresh', 'stale')),
  -- Whether a later call repeats this one, and so stands for it.
  repeated boolean not null default false,
  -- The first call in a line of repeats, and whether this one took its outcome from that line.
  origin integer not null,
  copied boolean not null default false,
  settled_at timestamptz,
  primary key (run_id, seq)
);
create index on durable_ptc._calls (run_id, digest) where lost is not null;
create index on durable_ptc._calls (run_id, origin) where lost is not null and effect_id is not null;
create index on durable_ptc._calls (run_id, seq) where tool = 'submit_result';
create index on durable_ptc._calls (run_id, seq) where effect_id is not null;
create index on durable_ptc._calls (effect_id) where waits is not null;
create index on durable_ptc._calls (run_id) where waits is not null;

-- What hosted cells wrote. A file has its content, or the problem that kept it from being saved.
create table durable_ptc._files (
  run_id text not null references durable_ptc._runs on delete cascade,
  id text not null,
  cell text not null,
  name json,
  content bytea,
  problem json,
  saved_at timestamptz not null default clock_timestamp(),
  primary key (run_id, id)
);

-- A purged id is never used again: starting it was meant to happen once, and an effect's key may hold it.
create table durable_ptc._purged (id text primary key, purged_at timestamptz not null default now());

create function durable_ptc._refuse_purged() returns trigger language plpgsql as $$
declare
  purged text := (select id from inserted join durable_ptc._purged using (id) limit 1);
begin
  if purged is not null then
    raise 'The id "%" was used before, and has been purged. Use another id.', purged using errcode = 'DP001';
  end if;
  return null;
end $$;
-- After the insert, so that it also sees a purge that the insert had to wait for.
create trigger refuse_purged after insert on durable_ptc._runs
  referencing new table as inserted execute function durable_ptc._refuse_purged();
create trigger refuse_purged after insert on durable_ptc._batches
  referencing new table as inserted execute function durable_ptc._refuse_purged();

-- The ledger. It outlives the runs that wrote to it.
create table durable_ptc._effects (
  id text primary key,
  tool text not null,
  key json,
  state text not null check (state in ('free', 'open', 'in_doubt', 'done')),
  digest text,
  run_id text,
  seq integer,
  attempts integer not null default 0,
  -- An attempt renews its hold for as long as it runs.
  holder text,
  held_until timestamptz not null default '-infinity',
  outcome json,
  rejected boolean not null default false,
  done_at timestamptz
);
create index on durable_ptc._effects (run_id, seq);

create table durable_ptc._decisions (
  run_id text not null references durable_ptc._runs on delete cascade,
  seq integer not null,
  digest text not null,
  verdict text not null check (verdict in ('approved', 'rejected', 'done', 'not_done')),
  decided_by json not null,
  reason json,
  decided_at timestamptz not null default clock_timestamp()
);
create index on durable_ptc._decisions (run_id, seq);
create unique index on durable_ptc._decisions (run_id, digest) where verdict in ('approved', 'rejected');

-- Limits across the fleet. They describe the last few seconds, so they need not survive a crash.
create unlogged table durable_ptc._slots (
  pool text not null,
  slot integer not null,
  holder text,
  held_until timestamptz not null,
  primary key (pool, slot)
);
create unlogged table durable_ptc._backoffs (
  model text primary key,
  replies_at timestamptz not null,
  others_at timestamptz not null
);

-- Worked out from the decisions and the ledger, so that a decision cannot race with a call that begins to wait.
create view durable_ptc._waiting as
select c.*
from durable_ptc._calls c
where c.state = 'open' and case c.waits
  when 'approval' then
    not exists (
      select from durable_ptc._decisions d
      where d.run_id = c.run_id and d.digest = c.digest and d.verdict in ('approved', 'rejected'))
    and exists (select from durable_ptc._runs r where r.id = c.run_id and r.status = 'running')
  when 'in_doubt' then exists (select from durable_ptc._effects e where e.id = c.effect_id and e.state = 'in_doubt')
  else false
end;

create view durable_ptc.runs as
select r.id, r.job,
  case
    -- Only while nothing can go on: a decision on one call of several ends the wait before a worker has seen it.
    when r.status = 'running' and r.waiting_since is not null and r.stop is null and (
      select bool_and(exists (select from durable_ptc._waiting w where w.run_id = c.run_id and w.seq = c.seq offset 0))
      from durable_ptc._calls c where c.run_id = r.id and c.waits is not null and c.state = 'open') then 'waiting'
    else r.status
  end as status,
  r.input, r.output, r.text, r.error, r.dry_run, r.as_of, r.batch_id, r.item, r.queued,
  r.input_tokens, r.output_tokens, r.cache_read_tokens, r.cache_write_tokens, r.cost_usd, r.created_at, r.ended_at
from durable_ptc._runs r;

create view durable_ptc.batches as
select b.id, b.job,
  case
    when b.digest is null then coalesce(b.stopped_as, 'running')
    -- In the index's order, so that the planner does not look for a running item among the ended ones.
    when (select queued from durable_ptc._runs where batch_id = b.id and status = 'running'
          order by queued desc, asleep desc, item desc limit 1) then 'running'
    else coalesce(
      (select min(v.status) from durable_ptc._runs r join durable_ptc.runs v using (id)
       where r.batch_id = b.id and r.status = 'running' and not r.queued and not r.asleep),
      (select 'waiting' from durable_ptc._runs where batch_id = b.id and status = 'running'
       order by queued, asleep, item limit 1),
      (select case when bool_or(status <> 'completed') then coalesce(b.stopped_as, 'incomplete') end
       from durable_ptc._runs where batch_id = b.id),
      'completed')
  end as status,
  b.error, b.dry_run, b.as_of, b.max_cost_usd, b.created_at, i.*
from durable_ptc._batches b
left join lateral (
  select count(*) as total,
    count(*) filter (where status = 'completed') as completed,
    count(*) filter (where status = 'incomplete') as incomplete,
    count(*) filter (where status in ('failed', 'cancelled') and not queued) as failed,
    count(*) filter (where status = 'running' or queued) as pending,
    coalesce(sum(input_tokens), 0) as input_tokens, coalesce(sum(output_tokens), 0) as output_tokens,
    coalesce(sum(cache_read_tokens), 0) as cache_read_tokens, coalesce(sum(cache_write_tokens), 0) as cache_write_tokens,
    case when count(*) = count(cost_usd) then coalesce(sum(cost_usd), 0) end as cost_usd,
    case when count(*) = count(ended_at) and (b.digest is not null or b.stopped_as is not null)
      then coalesce(max(ended_at), b.opened_at) end as ended_at
  from durable_ptc._runs where batch_id = b.id) i on true;

create view durable_ptc.calls as
select c.run_id || '#' || c.seq as id, c.run_id, c.tool, c.input, c.cell is null as direct, c.state, c.result,
  c.detail as error, c.failures, c.lost is not null as lost, c.copied as from_journal, c.effect_id, c.reused_from,
  e.created_at, c.settled_at
from durable_ptc._calls c
join durable_ptc._entries e on e.run_id = c.run_id and e.n = c.entry;

create view durable_ptc.effects as
select id, tool, key, state, run_id, run_id || '#' || seq as call_id, attempts, rejected, done_at
from durable_ptc._effects;

create view durable_ptc.decisions as
select run_id || '#' || seq as call_id, run_id, verdict, decided_by, reason, decided_at
from durable_ptc._decisions;
