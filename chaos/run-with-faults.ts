import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from 'durable-ptc';
import { type CheckedResults, checkResults } from './check-results.js';
import { CommitKiller } from './commit-killer.js';
import { runFaultSchedule } from './fault-schedule.js';
import { FAULT_KINDS, type FaultKind, KILL_AT_COMMIT } from './faults.js';
import { Operator } from './operator.js';
import type { SeededRandom } from './seeded-random.js';
import type { Testbed } from './testbed.js';

interface ChaosOptions {
  seed: number;
  faults: number;
  ledger: boolean;
  /** Stops the injection of faults. The runs that have started still finish, and are checked. */
  signal: AbortSignal;
}

export interface Report extends CheckedResults {
  /** The number of faults that happened, by kind. */
  faults: Record<string, number>;
  /** The number of kills, by commit boundary. */
  boundaries: Record<string, number>;
  resolved: Operator['resolved'];
  retried: number;
  crashes: string[];
}

const START_INTERVAL_MS = 1500;
const MAX_RUNS_IN_FLIGHT = 12;
const MAX_EXTRA_SCHEDULES = 3;
/** If no fault happens and no run ends for this long, the unfinished runs count as hung. */
const HANG_TIMEOUT_MS = 180_000;

/** Keeps starting runs until every fault has been injected, then waits for the runs and checks their results. */
export async function runWithFaults(testbed: Testbed, options: ChaosOptions, log: (line: string) => void) {
  const operator = new Operator(testbed);
  const faults = Object.fromEntries(FAULT_KINDS.map(({ name }) => [name, 0]));
  const crashes: string[] = [];
  const preloads = ['commit-boundaries.js', ...(options.ledger ? [] : ['no-ledger.js'])];
  const workers = [testbed.addWorker(preloads), testbed.addWorker(preloads)];
  for (const worker of workers) worker.on('crashed', (pid) => crashes.push(`process ${pid}`));
  const commitKiller = new CommitKiller(workers).on('killed', () => recordFault(KILL_AT_COMMIT));

  const hung = new AbortController();
  const watchdog = setTimeout(() => hung.abort(), HANG_TIMEOUT_MS);
  const runs: Promise<Run | undefined>[] = [];
  let endedRuns = 0;
  let faultCount = 0;
  let isInjecting = true;

  function recordFault({ name }: FaultKind): void {
    faults[name] = (faults[name] ?? 0) + 1;
    watchdog.refresh();
    log(`fault ${++faultCount} · ${endedRuns} of ${runs.length} runs ended · ${name}`);
  }

  async function injectFault(kind: FaultKind, random: SeededRandom): Promise<void> {
    if (options.signal.aborted) return;
    await kind.inject({ ...testbed, operator, commitKiller, random });
    if (kind !== KILL_AT_COMMIT) recordFault(kind);
  }

  async function injectAllFaults(): Promise<void> {
    await runFaultSchedule(FAULT_KINDS, options.faults, `${options.seed}`, injectFault);
    // Workers reach some boundaries only after another fault, so keep injecting while a boundary is untested.
    const otherKinds = FAULT_KINDS.filter((kind) => kind !== KILL_AT_COMMIT);
    for (let extra = 1; !options.signal.aborted; extra++) {
      const wantsMoreKills = commitKiller.isWaitingForUntestedBoundary && extra <= MAX_EXTRA_SCHEDULES;
      if (faultCount >= options.faults && !wantsMoreKills) break;
      await runFaultSchedule(otherKinds, otherKinds.length, `${options.seed}/${extra}`, injectFault);
    }
    commitKiller.cancelPendingKills();
  }

  async function runAccount(account: number): Promise<Run | undefined> {
    const run = await operator.runToEnd(account, hung.signal);
    endedRuns++;
    watchdog.refresh();
    return run;
  }

  const allInjected = injectAllFaults().finally(() => {
    isInjecting = false;
  });
  while (isInjecting && !hung.signal.aborted) {
    if (runs.length - endedRuns < MAX_RUNS_IN_FLIGHT) runs.push(runAccount(runs.length), runAccount(runs.length + 1));
    await Promise.race([allInjected, sleep(START_INTERVAL_MS)]);
  }
  const finalRuns = await Promise.all(runs);
  clearTimeout(watchdog);

  // A running worker could still repeat an effect, so the workers are stopped before the effects are counted.
  await Promise.all(workers.map((worker) => worker.stop()));
  const results = checkResults(finalRuns, await testbed.listEffects(), testbed.api.malformed);
  if (isInjecting) results.hangs.push(`fault ${faultCount + 1} never happened, because no request or call arrived`);
  const { resolved, retried } = operator;
  const boundaries = Object.fromEntries(commitKiller.killsByBoundary);
  return { ...results, faults, boundaries, resolved, retried, crashes } satisfies Report;
}
