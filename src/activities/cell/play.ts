import { UsageError } from '../../definitions/errors.js';
import { digest } from '../../definitions/json.js';
import { RUN_PYTHON, SUBMIT_RESULT } from '../../definitions/names.js';
import { formatBytes, SIZES } from '../../definitions/sizes.js';
import { readAnswers } from '../../journal/calls.js';
import { readEntries } from '../../journal/entries.js';
import type { OpenCell } from '../../journal/entry.js';
import type { CellEvent, Moment, Python } from '../../sandbox/python.js';
import type { Underway } from '../run/next-move.js';
import { append, appendWithCalls, askedCall } from '../run/record.js';
import { handOver, recover } from '../run/recover.js';
import { codeOf } from '../transcript.js';
import type { Workshop } from '../workshop.js';
import { launch } from './launch.js';

const NO_CODE = `raise TypeError('${RUN_PYTHON} takes one argument, code, as text')`;

/** Runs the first open cell of a local run up to its next pause or its end, and journals that. */
export async function playCell(shop: Workshop, run: Underway, signal: AbortSignal): Promise<void> {
  const { cells, python: state } = run.position;
  const [cell] = cells;
  if (!cell) return;
  if (run.resultBytes > SIZES.localPause) {
    throw new UsageError(`The results of one pause are over ${formatBytes(SIZES.localPause)}. Have tools return less.`);
  }

  const held = shop.pythons.take(run.id, state.at);
  const python = held ?? (await launch(shop, run));
  const close = () => python.close();
  signal.addEventListener('abort', close);
  let kept = false;
  try {
    const ready = held || (await replay(shop, run, python));
    signal.throwIfAborted();
    if (!ready) return await recover(shop, run, 'a replay of the cells asked for other calls than before');

    const moment = { now: Date.now() };
    const event = cell.firstPause
      ? await resume(shop, run, python, state.at, moment)
      : await python.run(
          codeOf(await readEntries(shop.journal, run.id, cell.entry, cell.entry)).get(cell.id) ?? NO_CODE,
          moment,
        );
    signal.throwIfAborted();
    kept = (await record(shop, run, cell, event, moment)) && event.type !== 'killed';
    if (kept) shop.pythons.keep(run.id, run.n + 1, python);
  } finally {
    signal.removeEventListener('abort', close);
    if (!kept) close();
  }
}

async function resume(
  { journal }: Workshop,
  run: Underway,
  python: Python,
  pause: number,
  moment: Moment,
): Promise<CellEvent> {
  const answers = await readAnswers(journal, run.id, [pause]);
  return python.resume(
    answers.map(({ result }) => ({ text: String(result) })),
    moment,
  );
}

/** Brings a new process to where the lost one was, from the journal alone. False if it takes another path. */
async function replay(shop: Workshop, run: Underway, python: Python): Promise<boolean> {
  const entries = await readEntries(shop.journal, run.id);
  const code = codeOf(entries);
  let pause: number | undefined;
  for (const { n, body } of entries) {
    if (n <= run.position.python.since || (body.kind !== 'pause' && body.kind !== 'cell')) continue;
    const moment = { now: body.now, replay: true };
    const event = pause
      ? await resume(shop, run, python, pause, moment)
      : await python.run(code.get(body.cell) ?? NO_CODE, moment);
    const same =
      body.kind === 'pause'
        ? event.type === 'paused' && digest(event.calls) === body.asked
        : event.type === 'finished' && event.returnCode === body.returnCode;
    if (!same) return false;
    pause = body.kind === 'pause' ? n : undefined;
  }
  return true;
}

async function record(
  shop: Workshop,
  run: Underway,
  cell: OpenCell,
  event: CellEvent,
  { now }: Moment,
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

  const { stdout, stderr, returnCode } =
    event.type === 'finished'
      ? event
      : { stdout: '', stderr: `${event.reason} All variables are gone.`, returnCode: 1 };
  const body = { kind: 'cell', cell: cell.id, now, stdout, stderr, returnCode } as const;
  if (!run.position.pinned) return append(shop.journal, run, body, { python, cells: later });

  const unsubmitted = SUBMIT_RESULT in run.plan.contracts && !run.submitted;
  const fault =
    returnCode !== 0
      ? stderr.trim() || `Exit status ${returnCode}.`
      : unsubmitted && `It made no valid call of ${SUBMIT_RESULT}.`;
  if (fault && shop.config.jobs.find(({ name }) => name === run.job)?.onPinnedFailure === 'claude') {
    await handOver(shop, run, fault);
    return false;
  }
  const over = { error: fault ? `The pinned script broke. ${fault}` : null };
  return append(shop.journal, run, body, { python, cells: later, over, text: stdout });
}
