import { digest } from '../../base/json.js';
import { collectCodeByCell, MISSING_CODE_SCRIPT } from '../../journal/blocks.js';
import { readAnswers } from '../../journal/calls.js';
import { readEntries } from '../../journal/entries.js';
import type { Sql } from '../../journal/journal.js';
import { maskAddresses } from '../../sandbox/output.js';
import type { CellClock, Python } from '../../sandbox/python.js';

/** Resumes a paused cell with the journalled results of the calls in entry `pause`. */
export async function resumeCell(sql: Sql, runId: string, python: Python, pause: number, clock: CellClock) {
  const answers = (await readAnswers(sql, runId, [pause])).map(({ result }) => ({ text: String(result) }));
  return python.resume(answers, clock);
}

/** Replays the entries after `at` in a process. Returns false if the code behaves differently this time. */
export async function catchUp(sql: Sql, runId: string, python: Python, at: number): Promise<boolean> {
  const entries = await readEntries(sql, runId);
  const code = collectCodeByCell(entries);
  let pause = entries.find(({ n, body }) => n === at && body.kind === 'pause')?.n;

  for (const { n, body } of entries) {
    if (n <= at || (body.kind !== 'pause' && body.kind !== 'cell')) continue;
    const clock = { now: body.now, replay: true };
    const event = pause
      ? await resumeCell(sql, runId, python, pause, clock)
      : await python.run(code.get(body.cell) ?? MISSING_CODE_SCRIPT, clock);
    // Different output would mean that the variables are not the ones that Claude has seen.
    const matches =
      body.kind === 'pause'
        ? event.type === 'paused' && digest(event.calls) === body.asked
        : event.type === 'finished' &&
          event.returnCode === body.returnCode &&
          maskAddresses(event.stdout) === maskAddresses(body.stdout);
    if (!matches) return false;
    pause = body.kind === 'pause' ? n : undefined;
  }
  return true;
}
