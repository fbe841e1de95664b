import { activityInfo } from '@temporalio/activity';
import { tryAgain } from '../../activities/supervised.js';
import { UsageError } from '../../base/errors.js';
import { digest } from '../../base/json.js';
import { formatBytes } from '../../base/sizes.js';
import { joinLines } from '../../base/wording.js';
import { SIZE_LIMITS } from '../../definitions/size-limits.js';
import { SUBMIT_RESULT } from '../../definitions/tool-names.js';
import type { OpenCell } from '../../journal/entry.js';
import type { StartedRun } from '../../journal/run-state.js';
import { readScriptGlobals } from '../../journal/script-globals.js';
import { toWellFormed } from '../../sandbox/output.js';
import type { CellClock, CellEvent } from '../../sandbox/python.js';
import { startRunPython } from '../../sandbox/run-python.js';
import { append, appendWithCalls, askedCall } from '../append.js';
import type { Workshop } from '../context.js';
import { handOver, recover } from '../recovery.js';
import { catchUp, readCode, resume } from './catch-up.js';
import type { Held } from './python-pool.js';

/** Runs the first open cell of a local run up to its next pause or its end, and journals that. */
export async function playCell(shop: Workshop, run: StartedRun, signal: AbortSignal): Promise<void> {
  const { cells, python: state } = run.position;
  const [cell] = cells;
  if (!cell) return;
  if (run.resultBytes > SIZE_LIMITS.localPause) {
    throw new UsageError(
      `The results of one pause are over ${formatBytes(SIZE_LIMITS.localPause)}. Have tools return less.`,
    );
  }

  const { python, at } = await pythonFor(shop, run, signal);
  const close = () => python.close();
  signal.addEventListener('abort', close);
  let kept = false;
  try {
    signal.throwIfAborted();
    const ready = at === state.at || (await catchUp(shop.journal, run.id, python, at));
    signal.throwIfAborted();
    if (!ready) return await recover(shop, run, 'a replay of the cells took another path than before');

    const moment = { now: Date.now() };
    const event = cell.firstPause
      ? await resume(shop.journal, run.id, python, state.at, moment)
      : await python.run(await readCode(shop.journal, run.id, cell), moment);
    signal.throwIfAborted();
    // Only once, since the code may be the cause after all, by using up the machine's memory.
    if (event.type === 'killed' && event.fromOutside && activityInfo().attempt === 1) {
      throw tryAgain('Python was killed.');
    }
    kept = (await record(shop, run, cell, event, moment, signal)) && event.type !== 'killed';
    if (kept) shop.pythons.keep(run.id, { python, at: run.n + 1 });
  } finally {
    signal.removeEventListener('abort', close);
    if (!kept) close();
  }
}

/** The run's process, or else a new one. A held one is behind if another worker has had the run meanwhile. */
async function pythonFor(shop: Workshop, run: StartedRun, signal: AbortSignal): Promise<Held> {
  const { since, at } = run.position.python;
  const held = shop.pythons.take(run.id);
  if (held && held.at > since && held.at <= at) return held;
  held?.python.close();
  return {
    python: await shop.pythons.start(
      async () =>
        startRunPython(
          shop.config,
          { id: run.id, tools: run.plan.functions, ...(await readScriptGlobals(shop.journal, run.id)) },
          since,
        ),
      signal,
    ),
    at: since,
  };
}

async function record(
  shop: Workshop,
  run: StartedRun,
  cell: OpenCell,
  event: CellEvent,
  { now }: CellClock,
  signal: AbortSignal,
): Promise<boolean> {
  const n = run.n + 1;
  const [, ...later] = run.position.cells;
  const python = { since: event.type === 'killed' ? n : run.position.python.since, at: n };

  if (event.type === 'paused') {
    const asked = digest(event.calls);
    const calls = event.calls.map((call, block) =>
      askedCall({ ...call, block, cell: cell.id, useId: `${n}.${block}` }),
    );
    const cells = [{ ...cell, firstPause: cell.firstPause ?? asked }, ...later];
    return appendWithCalls(shop, run, { kind: 'pause', cell: cell.id, now, asked }, { python, cells }, calls);
  }

  const { stdout, stderr, returnCode } = outputOf(event, run.position.pinned);
  const killed = event.type === 'killed' || undefined;
  const body = { kind: 'cell', cell: cell.id, now, stdout, stderr, returnCode, killed } as const;
  if (!run.position.pinned) return append(shop.journal, run, body, { python, cells: later });

  const unsubmitted = SUBMIT_RESULT in run.plan.contracts && !run.submitted;
  const fault =
    returnCode !== 0
      ? stderr.trim() || `Exit status ${returnCode}.`
      : unsubmitted && `It made no valid call of ${SUBMIT_RESULT}.`;
  if (fault && shop.config.jobs.find(({ name }) => name === run.job)?.onPinnedFailure === 'claude') {
    await handOver(shop, run, fault, signal);
    return false;
  }
  const over = { error: fault ? brokeWith(fault) : null };
  return append(shop.journal, run, body, { python, cells: later, over, text: stdout });
}

/** A summary shows an error's first line alone, and a traceback gives its cause on the last that is not indented. */
function brokeWith(fault: string): string {
  const cause = fault.split('\n').findLast((line) => /^\S/.test(line));
  return joinLines(`The pinned script broke: ${cause ?? ''}`, cause !== fault && fault);
}

function outputOf(event: Exclude<CellEvent, { type: 'paused' }>, pinned: boolean) {
  if (event.type === 'finished') {
    return { ...event, stdout: toWellFormed(event.stdout), stderr: toWellFormed(event.stderr) };
  }
  return { stdout: '', stderr: pinned ? event.reason : `${event.reason} All variables are gone.`, returnCode: 1 };
}
