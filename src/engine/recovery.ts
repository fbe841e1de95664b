import { collectCodeByCell } from '../journal/blocks.js';
import { readEntries } from '../journal/entries.js';
import type { EntryBody, Position } from '../journal/entry.js';
import type { Failure } from '../journal/failures.js';
import { readFailures } from '../journal/failures.js';
import { countEffects } from '../journal/ledger.js';
import { hasIdleGap, hasProgressSince, markCallsLost } from '../journal/lost-calls.js';
import type { StartedRun } from '../journal/run-state.js';
import { requireStoredRun, stopRun } from '../journal/runs.js';
import * as instructions from '../model/instructions.js';
import { textBlocks } from '../model/instructions.js';
import { append } from './append.js';
import type { WorkerContext } from './context.js';
import type { LostWork } from './cut.js';
import { findCut } from './cut.js';
import { STALE_AFTER_MS } from './next-step.js';
import { buildPrompt, pinnedScriptEntry } from './start.js';
import { findUnfinishedWork } from './unfinished-work.js';

const MAX_RECOVERIES_WITHOUT_PROGRESS = 3;

/** Restarts the lost cell after a missed deadline, a dead container, or a response that was lost in a crash. */
export async function recover(context: WorkerContext, run: StartedRun, cause: string): Promise<void> {
  const { journal, log, metrics } = context;
  const { lastCut, retries, recoveries, container } = run.position;
  const stuck = lastCut && retries === run.retries && !(await hasProgressSince(journal, run.id, lastCut.seq));
  const recoveriesWithoutProgress = stuck ? lastCut.barren + 1 : 0;
  if (recoveriesWithoutProgress >= MAX_RECOVERIES_WITHOUT_PROGRESS) {
    const error = `${MAX_RECOVERIES_WITHOUT_PROGRESS} recoveries in a row finished no new call. The last time, ${cause}.`;
    return stopRun(journal, run.id, { status: 'failed', error });
  }
  metrics.count('recoveries_total', { job: run.job });
  log.info('Recovering from a lost container', { run: run.id, container });
  await rewind(context, run, { cause, recoveriesWithoutProgress, changes: { recoveries: recoveries + 1 } });
}

/** Restarts a retried run whose conversation had ended, from the first cell that has a failed call. */
export async function resumeAfterRetry(context: WorkerContext, run: StartedRun): Promise<void> {
  const failures = await readFailures(context.journal, run.id, run.position.seq);
  const changes = { reminded: false, remindedOfCell: false };
  await rewind(context, run, { cause: 'the run was retried', failures, changes });
}

/** Marks the lost reads as stale, because the recovery's message has waited too long to be sent. */
export async function expireLostReads({ journal }: WorkerContext, run: StartedRun): Promise<void> {
  await markCallsLost(journal, run.id, [], undefined, true);
  await append(journal, run, { kind: 'message', content: textBlocks(instructions.STALE_READS) }, {});
}

/** Asks Claude to do the job after its pinned script has failed. */
export async function fallBackToClaude(context: WorkerContext, run: StartedRun, error: string): Promise<void> {
  const request = await requireStoredRun(context.journal, run.id);
  const effects = instructions.effectsDone(await countEffects(context.journal, run.id));
  const lost = await checkStaleness(context, run, { cells: run.position.cells });
  const failure = instructions.pinnedScriptFailed(request.pinned ?? '', error);
  const note = textBlocks(failure, effects, lost.stale && instructions.STALE_READS);
  const content = [...(await buildPrompt(context, request)), ...note];
  const body = { kind: 'message', content, recovery: 'the pinned script broke' } as const;
  await commitRestart(context, run, body, lost, { pinned: false, cells: [] });
}

interface RewindOptions {
  cause: string;
  changes: Partial<Position>;
  recoveriesWithoutProgress?: number;
  /** After a retry, the failed calls that must be made again. */
  failures?: Failure[];
}

/** Cuts the lost cells from the transcript and asks Claude to run them again. A pinned script simply starts again. */
async function rewind(context: WorkerContext, run: StartedRun, options: RewindOptions): Promise<void> {
  const { cause, changes, recoveriesWithoutProgress = 0, failures } = options;
  const entries = await readEntries(context.journal, run.id);
  const lastCut = { entry: run.n + 1, seq: run.position.seq, barren: recoveriesWithoutProgress, byRetry: !!failures };
  if (run.position.pinned) {
    const cells = [...collectCodeByCell(entries)].map(([id, code]) => ({ id, code }));
    const script = pinnedScriptEntry(run, cells[0]?.code ?? '');
    const lost = await checkStaleness(context, run, { cells });
    return commitRestart(context, run, script.body, lost, { ...changes, ...script.changes, lastCut });
  }

  const failedIds = new Set(failures?.map(({ cell, useId }) => cell ?? useId));
  const cut = findCut(entries, (id) => failedIds.has(id));
  const lost = await checkStaleness(context, run, cut);
  // A run can be incomplete because of an unfinished cell with no failed call. Nothing is cut for such a cell, so
  // Claude is reminded of it instead.
  const work = failures && lost.cells.length === 0 && (await findUnfinishedWork(context, run));
  const content = textBlocks(
    failures && instructions.RETRIED,
    instructions.STATE_LOST,
    instructions.runAgain(lost.cells.flatMap(({ code }) => code ?? [])),
    work && instructions.unfinishedCellReminder(work),
    instructions.failedCalls(failures ?? []),
    instructions.effectsDone(await countEffects(context.journal, run.id)),
    lost.stale && instructions.STALE_READS,
  );
  const body = { kind: 'message', content, cut: lost.cut, recovery: cause } as const;
  await commitRestart(context, run, body, lost, { ...changes, cells: [], lastCut });
}

/** In one transaction, journals the entry that starts over in a new container, and marks the old calls as lost. */
function commitRestart(
  { journal, pythonPool }: WorkerContext,
  run: StartedRun,
  body: EntryBody,
  lost: LostWork & { stale: boolean },
  changes: Partial<Position>,
): Promise<void> {
  pythonPool.close(run.id);
  const entry = run.n + 1;
  const lastCut = { entry, seq: run.position.seq, barren: 0, byRetry: false };
  const reset = { over: null, container: null, thread: null, python: { since: entry, at: entry }, lastCut };
  const cellIds = lost.cells.map(({ id }) => id);
  return journal.transaction(async (sql) => {
    const appended = await append(sql, run, body, { ...reset, ...changes });
    if (appended) await markCallsLost(sql, run.id, cellIds, lost.cut, lost.stale);
  });
}

/**
 * Lost reads are stale only after a long gap in which nothing happened. A pause that is merely slow does not count:
 * if its reads ran again, it would miss the deadline again, and so on for ever.
 */
async function checkStaleness({ journal }: WorkerContext, run: StartedRun, lost: LostWork) {
  const from = lost.cut?.entry ?? run.position.python.since;
  return { ...lost, stale: await hasIdleGap(journal, run.id, from, STALE_AFTER_MS) };
}
