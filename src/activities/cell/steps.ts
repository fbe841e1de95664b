// Gives a Python process what the journal holds: a cell's code, a pause's answers, or all the steps that it has missed.

import { digest } from '../../definitions/json.js';
import { RUN_PYTHON } from '../../definitions/names.js';
import { codeOf } from '../../journal/blocks.js';
import { readAnswers } from '../../journal/calls.js';
import { readEntries } from '../../journal/entries.js';
import type { OpenCell } from '../../journal/entry.js';
import type { Sql } from '../../journal/journal.js';
import type { CellEvent, Moment, Python } from '../../sandbox/python.js';

export const NO_CODE = `raise TypeError('${RUN_PYTHON} takes one argument, code, as text')`;

export async function readCode(sql: Sql, runId: string, { id, entry }: OpenCell): Promise<string> {
  return codeOf(await readEntries(sql, runId, entry, entry)).get(id) ?? NO_CODE;
}

export async function resume(
  sql: Sql,
  runId: string,
  python: Python,
  pause: number,
  moment: Moment,
): Promise<CellEvent> {
  const answers = (await readAnswers(sql, runId, [pause])).map(({ result }) => ({ text: String(result) }));
  return python.resume(answers, moment);
}

/** Replays the steps after entry `at`, from the journal alone. False if the process takes another path. */
export async function catchUp(sql: Sql, runId: string, python: Python, at: number): Promise<boolean> {
  const entries = await readEntries(sql, runId);
  const code = codeOf(entries);
  let pause = entries.find(({ n, body }) => n === at && body.kind === 'pause')?.n;
  for (const { n, body } of entries) {
    if (n <= at || (body.kind !== 'pause' && body.kind !== 'cell')) continue;
    const moment = { now: body.now, replay: true };
    const event = pause
      ? await resume(sql, runId, python, pause, moment)
      : await python.run(code.get(body.cell) ?? NO_CODE, moment);
    // Other output means other variables than those that Claude has been shown.
    const same =
      body.kind === 'pause'
        ? event.type === 'paused' && digest(event.calls) === body.asked
        : event.type === 'finished' &&
          event.returnCode === body.returnCode &&
          steady(event.stdout) === steady(body.stdout);
    if (!same) return false;
    pause = body.kind === 'pause' ? n : undefined;
  }
  return true;
}

/** Output without the addresses of objects, which differ from one process to the next. */
export function steady(stdout: string): string {
  return wellFormed(stdout).replace(/ at 0x[0-9a-f]+\b/g, ' at 0x…');
}

/** A cell can print half of a surrogate pair, which UTF-8 cannot hold and a strict reader of JSON refuses. */
export function wellFormed(text: string): string {
  return Buffer.from(text).toString();
}
