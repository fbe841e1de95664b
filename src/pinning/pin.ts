import { UsageError } from '../base/errors.js';
import type { Pin } from '../definitions/pinning.js';
import type { Run } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { readScriptGlobals } from '../journal/script-globals.js';
import { notComputed, outputMismatch } from './answer.js';
import type { Cell } from './cells.js';
import { headerOf, type Origin, withoutHeader } from './header.js';
import { inspectScript } from './inspect.js';
import { shown } from './mismatch.js';
import { prove, works } from './proof.js';
import { type Archive, type Recording, readRecording } from './recording.js';
import { retrace } from './replay-cells.js';
import { reviewOf } from './review.js';
import { statementsBefore } from './syntax.js';

/** A cell, or the start of one that failed. */
interface Part {
  cell: Cell;
  code: string;
}

/** A run's working code as one script, proved by replay to give that run's output. */
export async function pinRun(archive: Archive, run: Run): Promise<Pin> {
  const recording = await readRecording(archive, run);
  const obstacle = obstacleIn(recording) ?? (await outputMismatch(archive, recording))?.message;
  if (obstacle) throw unpinnable(run, obstacle);

  const working = recording.cells.filter(works).map((cell) => ({ cell, code: cell.code ?? '' }));
  let { script, difference } = await draft(archive, recording, working);
  if (difference) {
    // Claude often mends a cell's last lines, and goes on with the variables that its first lines set.
    const parts = [...working, ...(await startsOfFailedCells(archive, recording))];
    parts.sort((a, b) => a.cell.number - b.cell.number);
    if (parts.length > working.length) ({ script, difference } = await draft(archive, recording, parts));
  }
  if (difference) throw unpinnable(run, `Replayed as one script, its working code ${difference.message}`);
  return { id: run.id, job: run.job, script, ...reviewOf(archive, recording, script) };
}

function obstacleIn(recording: Recording): string | undefined {
  if (recording.run.status === 'incomplete') return `It is incomplete. ${recording.run.error} Retry it first.`;
  const fix = 'Ask in the prompt for the work to be done, and the answer handed in, from code. Then pin a new run.';
  if (!recording.cells.some(works)) return `It has no working cell. ${fix}`;
  const write = recording.callsOf(null).find(({ write, state }) => write && state === 'succeeded');
  if (write) return `Claude made a write directly, which a script would leave out: ${shown(write)}. ${fix}`;
  const typed = notComputed(recording);
  return typed && `${typed.message} ${fix}`;
}

async function draft(archive: Archive, recording: Recording, parts: Part[]) {
  const sections = parts.map(({ cell, code }) => {
    if (recording.pinned) return withoutHeader(code).trimEnd();
    const title = `Cell ${cell.number}${works(cell) ? '' : ', up to the statement at which it failed'}`;
    return `# %% ${title}\n${code.replace(/^\s*\n/, '').trimEnd()}`;
  });
  const body = sections.join('\n\n');
  const script = `${headerOf(await originOf(archive, recording, body))}\n${body}\n`;
  const cells = parts.map(({ cell }) => cell);
  return { script, difference: (await prove(archive, recording, script, cells)).difference };
}

async function originOf({ journal }: Archive, { run, plan, calls }: Recording, code: string): Promise<Origin> {
  const { input, asOf } = await readScriptGlobals(journal, run.id);
  const { names } = inspectScript(code);
  const called = new Set(calls.flatMap(({ tool, cell }) => (cell === null ? [] : tool)));
  // A tool that the code names may be called on other data, though this run had no need of it.
  const used = plan.functions.filter(
    (tool) => tool === SUBMIT_RESULT || called.has(tool) || names.has(tool.replace(/\W/g, '_')),
  );
  const tools = Object.fromEntries(used.map((tool) => [tool, plan.contracts[tool] ?? '']));
  return { job: run.job, run: run.id, as_of: asOf.toISOString(), input: input as Origin['input'], tools };
}

/** The hosted container words its tracebacks in its own way, so the failing line is taken from a replay. */
async function startsOfFailedCells(archive: Archive, recording: Recording): Promise<Part[]> {
  const { replays } = await retrace(archive, recording);
  return [...replays].flatMap(([cell, { end }]) => {
    if (works(cell) || end.type !== 'finished') return [];
    const line = [...end.stderr.matchAll(/File "<cell \d+>", line (\d+), in <module>/g)].at(-1)?.[1];
    const code = statementsBefore(cell.code ?? '', Number(line ?? 1));
    return code ? { cell, code } : [];
  });
}

function unpinnable({ id }: Run, why: string): UsageError {
  return new UsageError(`Run "${id}" cannot be pinned. ${why}`);
}
