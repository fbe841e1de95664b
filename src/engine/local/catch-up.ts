// Gives a Python process what the journal holds: a cell's code, a pause's answers, or all the steps that it has missed.

import { digest } from '../../base/json.js';
import { codeByCell, MISSING_CODE } from '../../journal/blocks.js';
import { readAnswers } from '../../journal/calls.js';
import { readEntries } from '../../journal/entries.js';
import type { OpenCell } from '../../journal/entry.js';
import type { Sql } from '../../journal/journal.js';
import { withoutAddresses } from '../../sandbox/output.js';
import type { CellClock, CellEvent, Python } from '../../sandbox/python.js';

export async function readCode(sql: Sql, runId: string, { id, entry }: OpenCell): Promise<string> {
  return codeByCell(await readEntries(sql, runId, entry, entry)).get(id) ?? MISSING_CODE;
}

export async function resume(
  sql: Sql,
  runId: string,
  python: Python,
  pause: number,
  moment: CellClock,
): Promise<CellEvent> {
  const answers = (await readAnswers(sql, runId, [pause])).map(({ result }) => ({ text: String(result) }));
  return python.resume(answers, moment);
}

/** Replays the steps after entry `at`, from the journal alone. False if the process takes another path. */
export async function catchUp(sql: Sql, runId: string, python: Python, at: number): Promise<boolean> {
  const entries = await readEntries(sql, runId);
  const code = codeByCell(entries);
  let pause = entries.find(({ n, body }) => n === at && body.kind === 'pause')?.n;
  for (const { n, body } of entries) {
    if (n <= at || (body.kind !== 'pause' && body.kind !== 'cell')) continue;
    const moment = { now: body.now, replay: true };
    const event = pause
      ? await resume(sql, runId, python, pause, moment)
      : await python.run(code.get(body.cell) ?? MISSING_CODE, moment);
    // Other output means other variables than those that Claude has been shown.
    const same =
      body.kind === 'pause'
        ? event.type === 'paused' && digest(event.calls) === body.asked
        : event.type === 'finished' &&
          event.returnCode === body.returnCode &&
          withoutAddresses(event.stdout) === withoutAddresses(body.stdout);
    if (!same) return false;
    pause = body.kind === 'pause' ? n : undefined;
  }
  return true;
}
