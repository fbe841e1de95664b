import { log } from '@temporalio/activity';
import { codeByCell } from '../journal/blocks.js';
import { readEntries } from '../journal/entries.js';
import type { EntryBody, Position } from '../journal/entry.js';
import { type Failure, readFailures } from '../journal/failures.js';
import { countEffects } from '../journal/ledger.js';
import { hasIdleGap, hasProgressSince, markCallsLost } from '../journal/lost-calls.js';
import type { StartedRun } from '../journal/run-state.js';
import { requireStoredRun, stopRun } from '../journal/runs.js';
import * as notes from '../model/instructions.js';
import { count } from '../telemetry/metrics.js';
import { append } from './append.js';
import { promptOf, script } from './begin.js';
import type { Workshop } from './context.js';
import { findLoss, type Loss } from './cut.js';
import { STALE_AFTER_MS } from './next-step.js';

const MOST_BARREN = 3;

/** The one way back from a parked run, an outage, a dead container and a response lost in a crash. */
export async function recover(shop: Workshop, run: StartedRun, cause: string): Promise<void> {
  const { lastCut, retries, recoveries, container } = run.position;
  const wasBarren = lastCut && retries === run.retries && !(await hasProgressSince(shop.journal, run.id, lastCut.seq));
  const barren = wasBarren ? lastCut.barren + 1 : 0;
  if (barren >= MOST_BARREN) {
    const error = `${MOST_BARREN} recoveries in a row finished no new call. The last time, ${cause}.`;
    return stopRun(shop.journal, run.id, { status: 'failed', error });
  }
  count('recoveries_total', { job: run.job });
  log.info('Recovering from a lost container', { run: run.id, container });
  await rewind(shop, run, { cause, barren, changes: { recoveries: recoveries + 1 } });
}

/** Takes up a retried run whose conversation had ended, from the first cell that has a failed call. */
export async function resume(shop: Workshop, run: StartedRun): Promise<void> {
  const failures = await readFailures(shop.journal, run.id, run.position.seq);
  await rewind(shop, run, { cause: 'the run was retried', failures, changes: { reminded: false } });
}

/** Gives up the lost reads after all, when a recovery's note has waited too long to be sent. */
export async function refresh({ journal }: Workshop, run: StartedRun): Promise<void> {
  await markCallsLost(journal, run.id, [], undefined, true);
  await append(journal, run, { kind: 'message', content: notes.text(notes.STALE_READS) }, {});
}

export async function remind({ journal }: Workshop, run: StartedRun): Promise<void> {
  await append(journal, run, { kind: 'message', content: notes.text(notes.REMINDER) }, { over: null, reminded: true });
}

/** Gives the job of a broken pinned script to Claude. */
export async function handOver(shop: Workshop, run: StartedRun, error: string, signal: AbortSignal): Promise<void> {
  const order = await requireStoredRun(shop.journal, run.id);
  const effects = notes.effectsDone(await countEffects(shop.journal, run.id));
  const loss = await aged(shop, run, { cells: run.position.cells });
  const content = [
    ...(await promptOf(shop, order, signal)),
    ...notes.text(notes.scriptBroke(order.pinned ?? '', error), effects, loss.stale && notes.STALE_READS),
  ];
  const body = { kind: 'message', content, recovery: 'the pinned script broke' } as const;
  await commit(shop, run, body, loss, { pinned: false, cells: [] });
}

type AgedLoss = Loss & { stale: boolean };

interface Rewind {
  cause: string;
  changes: Partial<Position>;
  barren?: number;
  failures?: Failure[];
}

async function rewind(shop: Workshop, run: StartedRun, { cause, changes, barren, failures }: Rewind): Promise<void> {
  const entries = await readEntries(shop.journal, run.id);
  const lastCut = { entry: run.n + 1, seq: run.position.seq, barren: barren ?? 0, byRetry: failures !== undefined };

  if (run.position.pinned) {
    const cells = [...codeByCell(entries)].map(([id, code]) => ({ id, code }));
    const again = script(run, cells[0]?.code ?? '');
    return commit(shop, run, again.body, await aged(shop, run, { cells }), { ...changes, ...again.changes, lastCut });
  }

  const failed = new Set(failures?.map(({ cell, useId }) => cell ?? useId));
  const found = findLoss(entries, (id) => failed.has(id));
  const loss = await aged(shop, run, found);
  const content = notes.text(
    failures && notes.CARRY_ON,
    notes.STATE_LOST,
    notes.runAgain(loss.cells.flatMap(({ code }) => code ?? [])),
    notes.failedCalls(failures ?? []),
    notes.effectsDone(await countEffects(shop.journal, run.id)),
    loss.stale && notes.STALE_READS,
  );
  await commit(shop, run, { kind: 'message', content, cut: loss.cut, recovery: cause }, loss, {
    ...changes,
    cells: [],
    lastCut,
  });
}

function commit(
  { journal, pythons }: Workshop,
  run: StartedRun,
  body: EntryBody,
  loss: AgedLoss,
  changes: Partial<Position>,
): Promise<void> {
  pythons.close(run.id);
  const afresh: Partial<Position> = {
    over: null,
    container: null,
    thread: null,
    python: { since: run.n + 1, at: run.n + 1 },
    lastCut: { entry: run.n + 1, seq: run.position.seq, barren: 0, byRetry: false },
  };
  return journal.transaction(async (sql) => {
    if (!(await append(sql, run, body, { ...afresh, ...changes }))) return;
    await markCallsLost(
      sql,
      run.id,
      loss.cells.map(({ id }) => id),
      loss.cut,
      loss.stale,
    );
  });
}

/** A pause that is slow but moving is not stale: if its reads ran afresh, it would park again, and so for ever. */
async function aged({ journal }: Workshop, run: StartedRun, loss: Loss): Promise<AgedLoss> {
  const from = loss.cut?.entry ?? run.position.python.since;
  return { ...loss, stale: await hasIdleGap(journal, run.id, from, STALE_AFTER_MS) };
}
