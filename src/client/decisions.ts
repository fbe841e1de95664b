import { userInfo } from 'node:os';
import { UsageError } from '../base/errors.js';
import { resultOutcome } from '../calls/outcome.js';
import { findJob } from '../definitions/config.js';
import { callId, parseCallId } from '../definitions/ids.js';
import type { WaitingCall } from '../definitions/run.js';
import type { Outcome } from '../journal/calls.js';
import { type Decider, type Decision, decideApproval, decideDoubt, readDecisions } from '../journal/decisions.js';
import { readRunsInDoubt, readWaiting, toWaitingCall, type Waiting } from '../journal/waiting.js';
import type { ClientContext } from './context.js';
import { requireOrder } from './runs.js';
import { wake } from './workflow.js';

export interface DecisionOptions {
  /** The default is the name of the operating system's user. */
  by?: string;
  reason?: string;
}

/** What a person found out: the effect was done, and this is what the tool would have returned; or it was not. */
export type Resolution = { done: unknown } | { notDone: true };

interface Awaiting {
  runId: string;
  seq?: number;
  job: string;
  verdict: Decision['verdict'];
  calls: Waiting[];
}

export async function decide(
  desk: ClientContext,
  target: string,
  verdict: 'approved' | 'rejected',
  options: DecisionOptions,
): Promise<WaitingCall[]> {
  const decision = { verdict, ...deciderOf(options) };
  const found = await awaiting(desk, target, verdict);
  return decideEach(desk, found, async (call) => {
    return (await decideApproval(desk.journal, call, decision)) ? [] : undefined;
  });
}

export async function resolve(
  desk: ClientContext,
  target: string,
  resolution: Resolution,
  options: DecisionOptions,
): Promise<WaitingCall[]> {
  const done = 'done' in resolution;
  if (done === ('notDone' in resolution && resolution.notDone)) {
    throw new UsageError('Say either that the write was done, or that it was not.');
  }
  const decider = deciderOf(options);
  const found = await awaiting(desk, target, done ? 'done' : 'not_done');
  // Every tool is asked first, so that a result which one of them refuses resolves nothing.
  const outcomes = new Map<string, Outcome>();
  for (const { tool } of found.calls) {
    if (done && !outcomes.has(tool)) outcomes.set(tool, await outcomeFor(desk, found.job, tool, resolution.done));
  }
  return decideEach(desk, found, async (call) => {
    const effect = await decideDoubt(desk.journal, call, outcomes.get(call.tool), decider);
    return effect === undefined ? undefined : readRunsInDoubt(desk.journal, effect);
  });
}

/** The one call that `target` names, or all of a run's, as far as they wait for such a verdict. */
async function awaiting(desk: ClientContext, target: string, verdict: Decision['verdict']): Promise<Awaiting> {
  const { runId, seq } = parseCallId(target);
  const { job } = await requireOrder(desk, runId);
  const reason = isApproval(verdict) ? 'approval' : 'in_doubt';
  const waiting = await readWaiting(desk.journal, runId);
  const calls = waiting.filter((call) => call.reason === reason && (seq ?? call.seq) === call.seq);
  return { runId, seq, job, verdict, calls };
}

/**
 * Records a verdict, and gives the calls that it decided. Calls with the same tool and input share one decision.
 * `record` gives the other runs that it concerns, or nothing if the call had been decided already.
 */
async function decideEach(
  desk: ClientContext,
  { runId, seq, verdict, calls }: Awaiting,
  record: (call: Waiting) => Promise<string[] | undefined>,
): Promise<WaitingCall[]> {
  const decided = new Set<string>();
  const concerned = new Set([runId]);
  for (const call of calls) {
    const others = decided.has(call.digest) ? undefined : await record(call);
    if (others) decided.add(call.digest);
    for (const id of others ?? []) concerned.add(id);
  }
  if (seq !== undefined && decided.size === 0) await checkRepeat(desk, runId, seq, verdict);
  await wake(desk, [...concerned]);
  return calls.filter(({ digest }) => decided.has(digest)).map(toWaitingCall);
}

/** The same decision again is harmless. Any other, on a call that does not wait for it, is a mistake. */
async function checkRepeat(
  desk: ClientContext,
  runId: string,
  seq: number,
  verdict: Decision['verdict'],
): Promise<void> {
  const decisions = await readDecisions(desk.journal, { runId, seq });
  const last = decisions.findLast((decision) => isApproval(decision.verdict) === isApproval(verdict));
  if (last?.verdict === verdict) return;
  const id = callId(runId, seq);
  throw new UsageError(
    last
      ? `Call ${id} has been decided already: ${last.verdict.replace('_', ' ')}, by ${last.by}.`
      : `Call ${id} ${isApproval(verdict) ? 'does not wait for approval' : 'is not in doubt'}. \`durable-ptc status ${runId}\` lists what waits.`,
  );
}

async function outcomeFor(desk: ClientContext, job: string, name: string, value: unknown): Promise<Outcome> {
  const tool = findJob(desk.config, job).tools.find((each) => each.name === name);
  if (!tool) throw new UsageError(`Job "${job}" no longer has the tool "${name}", so its result cannot be checked.`);
  const outcome = await resultOutcome(tool, value);
  if (outcome.state !== 'succeeded') {
    throw new UsageError(`That is not a result that ${name} could return. ${outcome.detail}`);
  }
  return outcome;
}

function isApproval(verdict: Decision['verdict']): boolean {
  return verdict === 'approved' || verdict === 'rejected';
}

function deciderOf({ by = userName(), reason }: DecisionOptions): Decider {
  if (by.trim() === '') throw new UsageError('Say who decides, for the record: --by NAME, or the option `by`.');
  return { by, reason };
}

/** Empty where the system has no name for the user, as in a container that is run with a bare uid. */
function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return '';
  }
}
