import { formatCount } from '../base/wording.js';
import type { Verification, VerifyOptions } from '../definitions/pinning.js';
import type { Run } from '../definitions/run.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { constantAnswerWarning, notComputed, outputMismatch } from './answer.js';
import { readPinnedScript } from './load.js';
import { prove, works } from './proof.js';
import { type Archive, type Recording, readRecording } from './recording.js';
import { retrace } from './replay-cells.js';

type Findings = Pick<Verification, 'cells' | 'calls' | 'mismatch'> & { warnings: (string | false)[] };

/** Whether a run's output follows from the results that the journal holds. */
export async function verifyRun(archive: Archive, run: Run, { pinned }: VerifyOptions): Promise<Verification> {
  const recording = await readRecording(archive, run);
  const { warnings, ...findings } =
    pinned === undefined
      ? await checkCells(archive, recording)
      : await checkScript(archive, recording, await readPinnedScript(pinned));
  return {
    id: run.id,
    verified: findings.mismatch === null,
    ...findings,
    warnings: warnings.filter((each) => each !== false),
  };
}

async function checkCells(archive: Archive, recording: Recording): Promise<Findings> {
  const { run, plan, cells, lost, submission, pinned } = recording;
  const { replays, mismatch } = await retrace(archive, recording);
  const noCode = {
    kind: 'not_computed',
    cell: null,
    message: 'The run has no cell to replay, so none computed its answer.',
  } as const;
  const found =
    mismatch ?? notComputed(recording) ?? (replays.size === 0 ? noCode : await outputMismatch(archive, recording));

  const direct = recording.callsOf(null).filter(({ tool }) => tool !== SUBMIT_RESULT).length;
  const shells = cells.filter(({ code }) => code === undefined).length;
  const sealed = cells.filter(({ code, printed }) => code !== undefined && printed?.stdout === null).length;
  const handedIn = cells.find(({ id }) => id === submission?.cell)?.code;
  return {
    cells: replays.size,
    calls: [...replays.values()].reduce((sum, { asked }) => sum + asked.length, 0),
    mismatch: found ?? null,
    warnings: [
      run.status === 'incomplete' && `The run is incomplete. ${run.error}`,
      !submission &&
        !pinned &&
        "The job has no output schema. What the cells printed is checked, but not Claude's words about it.",
      !found && constantAnswerWarning(handedIn ?? ''),
      direct > 0 && `Claude made ${formatCount(direct, 'call')} directly, which no replay covers.`,
      shells > 0 &&
        `Not replayed: ${formatCount(shells, 'shell command or file edit', 'shell commands or file edits')}.`,
      sealed > 0 && `The API encrypted the output of ${formatCount(sealed, 'cell')}, so it is not compared.`,
      lost > 0 && `Not replayed: ${formatCount(lost, 'cell')} that a recovery replaced.`,
      mismatch !== undefined && plan.execution === 'hosted' && HOSTED,
    ],
  };
}

const HOSTED =
  "The cells ran hosted. A replay lacks that container's packages and clock, its random numbers and order of sets, and the variables of any earlier run.";

async function checkScript(archive: Archive, recording: Recording, script: string): Promise<Findings> {
  // The calls of the working cells come first, as they did when the script was pinned.
  const cells = recording.cells.toSorted((a, b) => Number(works(b)) - Number(works(a)));
  const { difference, calls } = await prove(archive, recording, script, cells);
  const mismatch = difference
    ? { kind: difference.kind, cell: null, message: `The script ${difference.message}` }
    : await outputMismatch(archive, recording);
  return { cells: 1, calls, mismatch: mismatch ?? null, warnings: [constantAnswerWarning(script)] };
}
