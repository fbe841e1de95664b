import { UsageError } from '../../base/errors.js';
import { joinLines } from '../../base/format.js';
import { digest } from '../../base/json.js';
import { RetryableError } from '../../base/retry.js';
import { formatBytes } from '../../base/sizes.js';
import { SIZE_LIMITS } from '../../definitions/size-limits.js';
import { SUBMIT_RESULT } from '../../definitions/tool-names.js';
import { collectCodeByCell, MISSING_CODE_SCRIPT } from '../../journal/blocks.js';
import { readEntries } from '../../journal/entries.js';
import type { OpenCell } from '../../journal/entry.js';
import type { Sql } from '../../journal/journal.js';
import type { StartedRun } from '../../journal/run-state.js';
import { readScriptGlobals } from '../../journal/script-globals.js';
import { UNFINISHED_CELL } from '../../model/instructions.js';
import { withDigest } from '../../model/response.js';
import { describeUnreadFields } from '../../pinning/input-fields.js';
import { getProcessOptions } from '../../pinning/process-options.js';
import { hasUnawaitedWork, toWellFormed } from '../../sandbox/output.js';
import type { CellEvent, Python } from '../../sandbox/python.js';
import { startRunPython } from '../../sandbox/run-python.js';
import { append, appendWithCalls } from '../append.js';
import type { WorkerContext } from '../context.js';
import { fallBackToClaude, recover } from '../recovery.js';
import { catchUp, resumeCell } from './catch-up.js';

/** Runs a local run's first open cell until it pauses or ends, and journals that. */
export async function runCell(context: WorkerContext, run: StartedRun): Promise<void> {
  const { journal, signal } = context;
  const [cell] = run.position.cells;
  if (!cell) return;
  if (run.resultBytes > SIZE_LIMITS.localPause) {
    const limit = formatBytes(SIZE_LIMITS.localPause);
    throw new UsageError(`The results of one pause are over ${limit}. Have tools return less.`);
  }

  const { python, at, driverVersion } = await takeOrStartPython(context, run);
  const close = () => python.close();
  signal.addEventListener('abort', close);
  let keepProcess = false;
  try {
    signal.throwIfAborted();
    const upToDate = at === run.position.python.at || (await catchUp(journal, run.id, python, at));
    signal.throwIfAborted();
    if (!upToDate) return await recover(context, run, 'a replay of the cells took another path than before');

    const clock = { now: Date.now() };
    const event = cell.firstPause
      ? await resumeCell(journal, run.id, python, run.position.python.at, clock)
      : await python.run(await readCode(journal, run.id, cell), clock);
    signal.throwIfAborted();
    // Retried only once, because the code itself may be the cause, by using up the machine's memory.
    if (event.type === 'killed' && event.fromOutside && context.attempt === 1) {
      throw new RetryableError('Python was killed.');
    }
    const checked = refuseUnreadInput(context, run, python, event) ?? event;
    const recorded = await recordEvent(context, run, cell, checked, { now: clock.now, driverVersion });
    keepProcess = recorded && checked.type !== 'killed';
    if (keepProcess) context.pythonPool.keep(run.id, { python, at: run.n + 1, driverVersion });
  } finally {
    signal.removeEventListener('abort', close);
    if (!keepProcess) close();
  }
}

/** A kept process is behind the journal if another worker has run some of the run's steps meanwhile. */
async function takeOrStartPython({ config, journal, pythonPool, signal }: WorkerContext, run: StartedRun) {
  const { since, at } = run.position.python;
  const kept = pythonPool.take(run.id);
  if (kept && kept.at > since && kept.at <= at) return kept;
  kept?.python.close();
  const [globals, entries] = await Promise.all([
    readScriptGlobals(journal, run.id),
    readEntries(journal, run.id, since),
  ]);
  const options = getProcessOptions(entries, since, globals.input);
  const launch = () => startRunPython(config, { id: run.id, tools: run.plan.functions, ...globals }, options);
  return { python: await pythonPool.start(launch, signal), at: since, driverVersion: options.driverVersion };
}

/**
 * Stops a pinned script that writes or ends without having read an input field that differs from the pinned run's. What
 * the script printed is dropped, since it may be the answer for the pinned run's input.
 */
function refuseUnreadInput(
  { tools }: WorkerContext,
  run: StartedRun,
  python: Python,
  event: CellEvent,
): CellEvent | undefined {
  const { unreadFields } = python;
  if (unreadFields.length === 0) return undefined;
  const isWrite = ({ tool }: { tool: string }) => tools.find(run.job, tool)?.tool.effect !== 'read';
  const write = event.type === 'paused' ? event.calls.find(isWrite) : undefined;
  const succeeded = event.type === 'finished' && event.returnCode === 0;
  return write || succeeded ? { type: 'killed', reason: describeUnreadFields(unreadFields, write?.tool) } : undefined;
}

async function readCode(sql: Sql, runId: string, { id, entry }: OpenCell): Promise<string> {
  return collectCodeByCell(await readEntries(sql, runId, entry, entry)).get(id) ?? MISSING_CODE_SCRIPT;
}

/** Returns false if the event was not journalled, so that the process no longer matches the journal. */
async function recordEvent(
  context: WorkerContext,
  run: StartedRun,
  cell: OpenCell,
  event: CellEvent,
  step: { now: number; driverVersion: number },
): Promise<boolean> {
  const n = run.n + 1;
  const [, ...laterCells] = run.position.cells;
  const python = { since: event.type === 'killed' ? n : run.position.python.since, at: n };
  if (event.type === 'paused') {
    const callsDigest = digest(event.calls);
    const calls = event.calls.map((call, block) =>
      withDigest({ ...call, block, cell: cell.id, useId: `${n}.${block}` }),
    );
    const cells = [{ ...cell, firstPause: cell.firstPause ?? callsDigest }, ...laterCells];
    const body = { kind: 'pause', cell: cell.id, ...step, asked: callsDigest } as const;
    return appendWithCalls(context, run, body, { python, cells }, calls);
  }

  const { stdout, stderr, returnCode } = readOutput(event, run.position.pinned);
  const killed = event.type === 'killed' || undefined;
  const body = { kind: 'cell', cell: cell.id, ...step, stdout, stderr, returnCode, killed } as const;
  if (!run.position.pinned) return append(context.journal, run, body, { python, cells: laterCells });

  const error = findPinnedError(run, returnCode, stderr);
  if (error && context.config.jobs.find(({ name }) => name === run.job)?.onPinnedFailure === 'claude') {
    await fallBackToClaude(context, run, error);
    return false;
  }
  const over = { error: error ? describePinnedFailure(error) : null };
  return append(context.journal, run, body, { python, cells: laterCells, over, text: stdout });
}

function findPinnedError(run: StartedRun, returnCode: number, stderr: string): string | undefined {
  if (returnCode !== 0) return stderr.trim() || `Exit status ${returnCode}.`;
  if (hasUnawaitedWork(stderr)) return joinLines(stderr.trim(), `It ${UNFINISHED_CELL.unawaited}.`);
  const missingAnswer = SUBMIT_RESULT in run.plan.contracts && !run.submitted;
  return missingAnswer ? `It made no valid call of ${SUBMIT_RESULT}.` : undefined;
}

/** Summaries show only an error's first line, so the traceback's cause, its last unindented line, is put first. */
function describePinnedFailure(error: string): string {
  const cause = error.split('\n').findLast((line) => /^\S/.test(line));
  return joinLines(`The pinned script broke: ${cause ?? ''}`, cause !== error && error);
}

function readOutput(event: Exclude<CellEvent, { type: 'paused' }>, pinned: boolean) {
  if (event.type === 'finished') {
    return { ...event, stdout: toWellFormed(event.stdout), stderr: toWellFormed(event.stderr) };
  }
  return { stdout: '', stderr: pinned ? event.reason : `${event.reason} All variables are gone.`, returnCode: 1 };
}
