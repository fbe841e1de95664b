import { UsageError } from '../base/errors.js';
import type { Pin } from '../definitions/pinning.js';
import type { Run } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { checkAnswerIsComputed, checkStoredOutput } from './check-answer.js';
import { formatCall } from './compare-replay.js';
import { getStatementsBefore, inspectScript } from './inspect-script.js';
import { type Cell, isSuccessful } from './recorded-cells.js';
import { type Recording, type ReplayContext, readRecording } from './recording.js';
import { replayCells } from './replay-cells.js';
import { replayScript } from './replay-script.js';
import { reviewScript } from './review-script.js';
import { formatHeader, type ScriptHeader, stripHeader } from './script-header.js';

/** Joins a run's successful cells into one script, and checks by replay that the script reproduces the run's output. */
export async function pinRun(context: ReplayContext, run: Run): Promise<Pin> {
  const recording = await readRecording(context, run);
  const cannotPin = (reason: string) => new UsageError(`Run "${run.id}" cannot be pinned. ${reason}`);
  const reason = findReasonNotToPin(recording) ?? (await checkStoredOutput(recording))?.message;
  if (reason) throw cannotPin(reason);

  const successfulCells = recording.cells.filter(isSuccessful);
  let replay = await buildAndReplayScript(recording, successfulCells);
  if (replay.difference) {
    // After a cell fails, Claude often rewrites only its last lines, and reuses the variables that its first lines set.
    const truncatedCells = await truncateFailedCells(recording);
    const cells = [...successfulCells, ...truncatedCells].sort((a, b) => a.number - b.number);
    if (truncatedCells.length > 0) replay = await buildAndReplayScript(recording, cells);
  }
  const { script, difference, unreadFields } = replay;
  if (difference) throw cannotPin(`Replayed as one script, its code ${difference.message}`);
  return { id: run.id, job: run.job, script, ...reviewScript(recording, script, unreadFields) };
}

function findReasonNotToPin(recording: Recording): string | undefined {
  if (recording.run.status === 'incomplete') return `It is incomplete. ${recording.run.error} Retry it first.`;
  const fix = 'Change the prompt to ask Claude to do the work and submit the answer from code. Then pin a new run.';
  if (!recording.cells.some(isSuccessful)) return `It has no cell that ran successfully. ${fix}`;
  const write = recording.directCalls.find(({ write, state }) => write && state === 'succeeded');
  if (write) return `Claude made a write directly, which a script would leave out: ${formatCall(write)}. ${fix}`;
  const mismatch = checkAnswerIsComputed(recording);
  return mismatch && `${mismatch.message} ${fix}`;
}

async function buildAndReplayScript(recording: Recording, cells: Cell[]) {
  const sections = cells.map((cell) => {
    const code = cell.code ?? '';
    if (recording.pinned) return stripHeader(code).trimEnd();
    const title = `Cell ${cell.number}${isSuccessful(cell) ? '' : ', up to the statement at which it failed'}`;
    return `# %% ${title}\n${code.replace(/^\s*\n/, '').trimEnd()}`;
  });
  const body = sections.join('\n\n');
  const script = `${formatHeader(buildHeader(recording, body))}\n${body}\n`;
  return { script, ...(await replayScript(recording, script, cells)) };
}

function buildHeader({ run, plan, calls, globals: { input, asOf } }: Recording, code: string): ScriptHeader {
  const { namesRead } = inspectScript(code);
  const calledFromCode = new Set(calls.flatMap(({ tool, cell }) => (cell === null ? [] : tool)));
  // A tool that the code mentions is included even if this run never called it, since other data may lead to a call.
  const usedTools = plan.functions.filter(
    (tool) => tool === SUBMIT_RESULT || calledFromCode.has(tool) || namesRead.has(tool.replace(/\W/g, '_')),
  );
  const tools = Object.fromEntries(usedTools.map((tool) => [tool, plan.contracts[tool] ?? '']));
  return { job: run.job, run: run.id, as_of: asOf.toISOString(), input: input as ScriptHeader['input'], tools };
}

/** Returns the failed cells, each cut off before the statement that raised. */
async function truncateFailedCells(recording: Recording): Promise<Cell[]> {
  // The hosted container formats tracebacks differently, so the failing line is taken from a local replay.
  const { replays } = await replayCells(recording);
  return [...replays].flatMap(([cell, { end }]) => {
    if (isSuccessful(cell) || end.type !== 'finished') return [];
    const line = [...end.stderr.matchAll(/File "<cell \d+>", line (\d+), in <module>/g)].at(-1)?.[1];
    const code = getStatementsBefore(cell.code ?? '', Number(line ?? 1));
    return code ? { ...cell, code } : [];
  });
}
