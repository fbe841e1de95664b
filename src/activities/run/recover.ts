import { log } from '@temporalio/activity';
import { countEffects } from '../../journal/effects.js';
import { readEntries } from '../../journal/entries.js';
import type { EntryBody, Position } from '../../journal/entry.js';
import { type Failure, readFailures } from '../../journal/failures.js';
import { hasProgressSince, loseCalls } from '../../journal/lost-calls.js';
import { stopRun } from '../../journal/runs.js';
import { codeOf } from '../transcript.js';
import type { Workshop } from '../workshop.js';
import { orderOf, promptOf, script } from './begin.js';
import { findLoss, type Loss } from './cut.js';
import type { Underway } from './next-move.js';
import * as notes from './notes.js';
import { append } from './record.js';

const MOST_BARREN = 3;
const STALE_AFTER_MS = 3_600_000;

/** The one way back from a parked run, an outage, a dead container and a response lost in a crash. */
export async function recover(shop: Workshop, run: Underway, cause: string): Promise<void> {
  const { lastCut, retries, recoveries, container } = run.position;
  const wasBarren = lastCut && retries === run.retries && !(await hasProgressSince(shop.journal, run.id, lastCut.seq));
  const barren = wasBarren ? lastCut.barren + 1 : 0;
  if (barren >= MOST_BARREN) {
    const error = `${MOST_BARREN} recoveries in a row finished no new call. The last time, ${cause}.`;
    return stopRun(shop.journal, run.id, { status: 'failed', error });
  }
  log.info('Recovering from a lost container', { run: run.id, container });
  await rewind(shop, run, { cause, barren, changes: { recoveries: recoveries + 1 } });
}

/** Takes up a retried run whose conversation had ended, from the first cell that has a failed call. */
export async function resume(shop: Workshop, run: Underway): Promise<void> {
  const failures = await readFailures(shop.journal, run.id, run.position.seq);
  await rewind(shop, run, { cause: 'the run was retried', failures, changes: { reminded: false } });
}

export async function remind({ journal }: Workshop, run: Underway): Promise<void> {
  await append(journal, run, { kind: 'message', content: notes.text(notes.REMINDER) }, { over: null, reminded: true });
}

/** Gives the job of a broken pinned script to Claude. */
export async function handOver(shop: Workshop, run: Underway, error: string): Promise<void> {
  const order = await orderOf(shop, run.id);
  const effects = notes.effectsDone(await countEffects(shop.journal, run.id));
  const content = [
    ...(await promptOf(shop, order)),
    ...notes.text(notes.scriptBroke(order.pinned ?? '', error), effects),
  ];
  const body = { kind: 'message', content, recovery: 'the pinned script broke' } as const;
  await commit(shop, run, body, { cells: run.position.cells }, { pinned: false, cells: [] });
}

interface Rewind {
  cause: string;
  changes: Partial<Position>;
  barren?: number;
  failures?: Failure[];
}

async function rewind(shop: Workshop, run: Underway, { cause, changes, barren, failures }: Rewind): Promise<void> {
  const entries = await readEntries(shop.journal, run.id);
  const lastCut = { seq: run.position.seq, barren: barren ?? 0, byRetry: failures !== undefined };

  if (run.position.pinned) {
    const cells = [...codeOf(entries)].map(([id, code]) => ({ id, code }));
    const again = script(run, cells[0]?.code ?? '');
    return commit(shop, run, again.body, { cells }, { ...changes, ...again.changes, lastCut });
  }

  const failed = new Set(failures?.map(({ cell, useId }) => cell ?? useId));
  const loss = findLoss(entries, (id) => failed.has(id));
  const content = notes.text(
    failures && notes.CARRY_ON,
    notes.STATE_LOST,
    notes.runAgain(loss.cells.flatMap(({ code }) => code ?? [])),
    notes.failedCalls(failures ?? []),
    notes.effectsDone(await countEffects(shop.journal, run.id)),
    isStale(run) && notes.STALE_READS,
  );
  await commit(shop, run, { kind: 'message', content, cut: loss.cut, recovery: cause }, loss, {
    ...changes,
    cells: [],
    lastCut,
  });
}

function commit(
  { journal, pythons }: Workshop,
  run: Underway,
  body: EntryBody,
  loss: Loss,
  changes: Partial<Position>,
): Promise<void> {
  pythons.close(run.id);
  const afresh: Partial<Position> = {
    over: null,
    container: null,
    thread: null,
    python: { since: run.n + 1, at: run.n + 1 },
    lastCut: { seq: run.position.seq, barren: 0, byRetry: false },
  };
  return journal.transaction(async (sql) => {
    if (!(await append(sql, run, body, { ...afresh, ...changes }))) return;
    await loseCalls(
      sql,
      run.id,
      loss.cells.map(({ id }) => id),
      loss.cut,
      isStale(run),
    );
  });
}

function isStale(run: Underway): boolean {
  return run.ageMs > STALE_AFTER_MS;
}
