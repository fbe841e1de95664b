import { callDigest } from '../definitions/ids.js';
import { withoutAddresses } from '../sandbox/output.js';
import type { Cell } from './cells.js';
import { type Difference, endDifference, missingCall, stdoutDifference } from './mismatch.js';
import { type Archive, isSubmission, type Recording } from './recording.js';
import { replay, withPython } from './replay.js';

export interface Proof {
  difference: Difference | undefined;
  calls: number;
}

/**
 * Replays one script in place of a run's cells, with the calls of `cells` to answer it. It must ask for every write
 * that the run made, and come to the run's answer. It may leave reads out.
 */
export async function prove(archive: Archive, recording: Recording, script: string, cells: Cell[]): Promise<Proof> {
  const { run, submission } = recording;
  const { since = 0, began = 1 } = cells[0] ?? {};
  // What Claude called or handed in directly, a reviewer's edit may do from code.
  const calls = [...cells.flatMap(({ id }) => recording.callsOf(id)), ...recording.callsOf(null)];
  const replayed = await withPython(archive, recording, since, (python) =>
    replay(archive, recording, python, { code: script, began, calls }),
  );

  const asked = new Set(replayed.asked.map(callDigest));
  const unmadeWrites = recording.calls.filter(
    (call) => call.write && call.state === 'succeeded' && !asked.has(callDigest(call)),
  );
  const handedIn = replayed.asked.findLast(isSubmission);
  const sameAnswer = !submission || (handedIn && callDigest(handedIn) === callDigest(submission));

  const difference =
    endDifference(replayed, submission) ??
    missingCall(run.id, unmadeWrites, replayed) ??
    (sameAnswer ? undefined : { kind: 'output', message: "does not end by handing in the run's answer." }) ??
    (!submission && replayed.end.type === 'finished' ? lastWordsDifference(recording, replayed.end.stdout) : undefined);
  return { difference, calls: replayed.asked.length };
}

/** Where a job has no output schema, its answer is what the last working cell printed. */
function lastWordsDifference({ cells }: Recording, stdout: string): Difference | undefined {
  const recorded = cells.findLast(works)?.printed?.stdout ?? '';
  const tail = stdout.split('\n').slice(-recorded.split('\n').length).join('\n');
  return withoutAddresses(stdout).endsWith(withoutAddresses(recorded)) ? undefined : stdoutDifference(recorded, tail);
}

export function works({ code, printed }: Cell): boolean {
  return code !== undefined && printed?.returnCode === 0;
}
