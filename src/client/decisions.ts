import { userInfo } from 'node:os';
import { findJob } from '../definitions/config.js';
import { UsageError } from '../definitions/errors.js';
import { callId, parseCallId } from '../definitions/names.js';
import { type Outcome, outcomeOf } from '../definitions/outcome.js';
import type { WaitingCall } from '../definitions/run.js';
import { type Decider, type Decision, decideApproval, decideDoubt, readDecisions } from '../journal/decisions.js';
import { publicWaiting, readWaiting, runsInDoubtOf, type Waiting } from '../journal/waiting.js';
import type { Desk } from './desk.js';
import { requireOrder } from './runs.js';
import { wake } from './workflow.js';

export interface DecisionOptions {
  /** The default is the name of the operating system's user. */
  by?: string;
  reason?: string;
}

/** What a person found out: the effect was done, and this is what the tool would have returned; or it was not. */
export type Resolution = { done: unknown } | { notDone: true };

export function decide(
  desk: Desk,
  target: string,
  verdict: 'approved' | 'rejected',
  options: DecisionOptions,
): Promise<WaitingCall[]> {
  return decideEach(desk, target, verdict, async (call) => {
    return (await decideApproval(desk.journal, call, { verdict, ...deciderOf(options) })) ? [] : undefined;
  });
}

export function resolve(
  desk: Desk,
  target: string,
  resolution: Resolution,
  options: DecisionOptions,
): Promise<WaitingCall[]> {
  const done = 'done' in resolution;
  if (done === ('notDone' in resolution && resolution.notDone))
    throw new UsageError('Say either that the write was done, or that it was not.');
  return decideEach(desk, target, done ? 'done' : 'not_done', async (call, job) => {
    const outcome = done ? await outcomeFor(desk, job, call, resolution.done) : undefined;
    const effect = await decideDoubt(desk.journal, call, outcome, deciderOf(options));
    return effect === undefined ? undefined : runsInDoubtOf(desk.journal, effect);
  });
}

/**
 * Applies a verdict to one call, or to all of a run's calls that wait for such a verdict, and gives those calls.
 * `record` gives the other runs that it concerns, or nothing if the call had been decided already.
 */
async function decideEach(
  desk: Desk,
  target: string,
  verdict: Decision['verdict'],
  record: (call: Waiting, job: string) => Promise<string[] | undefined>,
): Promise<WaitingCall[]> {
  const { runId, seq } = parseCallId(target);
  const { job } = await requireOrder(desk, runId);
  const reason = verdict === 'approved' || verdict === 'rejected' ? 'approval' : 'in_doubt';
  const calls = (await readWaiting(desk.journal, runId)).filter(
    (call) => call.reason === reason && (seq ?? call.seq) === call.seq,
  );

  const decided: Waiting[] = [];
  const concerned = new Set([runId]);
  for (const call of calls) {
    const others = await record(call, job);
    if (others) decided.push(call);
    for (const id of others ?? []) concerned.add(id);
  }
  if (seq !== undefined && decided.length === 0) await checkRepeat(desk, runId, seq, verdict);
  await wake(desk, [...concerned]);
  return decided.map(publicWaiting);
}

/** The same decision again is harmless. Any other, on a call that does not wait for it, is a mistake. */
async function checkRepeat(desk: Desk, runId: string, seq: number, verdict: Decision['verdict']): Promise<void> {
  const decisions = await readDecisions(desk.journal, { runId, seq });
  const isApproval = (each: string) => each === 'approved' || each === 'rejected';
  const last = decisions.findLast((decision) => isApproval(decision.verdict) === isApproval(verdict));
  if (last?.verdict === verdict) return;
  const id = callId(runId, seq);
  throw new UsageError(
    last
      ? `Call ${id} has been decided already: ${last.verdict.replace('_', ' ')}, by ${last.by}.`
      : `Call ${id} ${isApproval(verdict) ? 'does not wait for approval' : 'is not in doubt'}. \`durable-ptc status ${runId}\` lists what waits.`,
  );
}

async function outcomeFor(desk: Desk, job: string, call: Waiting, value: unknown): Promise<Outcome> {
  const tool = findJob(desk.config, job).tools.find(({ name }) => name === call.tool);
  if (!tool)
    throw new UsageError(`Job "${job}" no longer has the tool "${call.tool}", so its result cannot be checked.`);
  const outcome = await outcomeOf(tool, value);
  if (outcome.state !== 'succeeded')
    throw new UsageError(`That is not a result that ${call.tool} could return. ${outcome.detail}`);
  return outcome;
}

function deciderOf({ by, reason }: DecisionOptions): Decider {
  return { by: by ?? userInfo().username, reason };
}
