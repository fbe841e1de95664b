import { isDeepStrictEqual } from 'node:util';
import type { Run } from 'durable-ptc';
import type { LoggedRequest } from 'durable-ptc/testing';
import { expectedAnswer } from './invoices.js';

/** Each list holds the violations of one kind, so all of them are empty when the suite passes. */
export type CheckedResults = ReturnType<typeof checkResults>;

/** `runs` is indexed by account, with undefined for a run that never ended. `effects` has a receipt for each write. */
export function checkResults(runs: (Run | undefined)[], effects: string[], malformed: readonly LoggedRequest[]) {
  const unmatched = new Set(runs.flatMap((_, account) => expectedAnswer(account).receipts));
  // Each expected receipt matches one effect. An effect with no match left is a repeat.
  const repeated = effects.filter((receipt) => !unmatched.delete(receipt));

  const wrongAnswers = runs.flatMap((run, account) => {
    if (!run || (run.status === 'completed' && isDeepStrictEqual(run.output, expectedAnswer(account)))) return [];
    return `${run.id} is ${run.status}: ${run.error ?? run.text} ${JSON.stringify([run.failures, run.output])}`;
  });
  return {
    runs: runs.length,
    effects: effects.length,
    recoveries: runs.reduce((sum, run) => sum + (run?.recoveries ?? 0), 0),
    repeated,
    lost: [...unmatched],
    hangs: runs.flatMap((run, account) => (run ? [] : `account-${account}`)),
    malformed: malformed.map(({ number, error }) => `request ${number}: ${error}`),
    wrongAnswers,
  };
}
