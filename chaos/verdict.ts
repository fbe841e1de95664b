import { isDeepStrictEqual } from 'node:util';
import type { Run } from 'durable-ptc';
import type { LoggedRequest } from 'durable-ptc/testing';
import { faultFreeAnswer } from './invoices.js';

/** Every list should be empty. */
export interface Verdict {
  runs: number;
  effects: number;
  recoveries: number;
  repeated: string[];
  lost: string[];
  hangs: string[];
  malformed: string[];
  wrongAnswers: string[];
}

/** `runs` are by account, with nothing for one that never ended. `effects` are the receipts at the receiving end. */
export function judge(runs: (Run | undefined)[], effects: string[], malformed: readonly LoggedRequest[]): Verdict {
  const owed = new Set(runs.flatMap((_, account) => faultFreeAnswer(account).receipts));
  // Each effect pays off what is owed, once. Any other is one too many.
  const repeated = effects.filter((receipt) => !owed.delete(receipt));

  const wrongAnswers = runs.flatMap((run, account) => {
    if (!run || (run.status === 'completed' && isDeepStrictEqual(run.output, faultFreeAnswer(account)))) return [];
    return `${run.id} is ${run.status}: ${run.error ?? run.text} ${JSON.stringify([run.failures, run.output])}`;
  });
  return {
    runs: runs.length,
    effects: effects.length,
    recoveries: runs.reduce((sum, run) => sum + (run?.recoveries ?? 0), 0),
    repeated,
    lost: [...owed],
    hangs: runs.flatMap((run, account) => (run ? [] : `account-${account}`)),
    malformed: malformed.map(({ number, error }) => `request ${number}: ${error}`),
    wrongAnswers,
  };
}
