import { userInfo } from 'node:os';
import { UsageError } from '../base/errors.js';
import { resultOutcome } from '../calls/outcome.js';
import { findJob } from '../definitions/config.js';
import { callId, parseCallId } from '../definitions/ids.js';
import type { WaitingCall } from '../definitions/run.js';
import type { CallKey, Outcome } from '../journal/calls.js';
import { type Decider, type Decision, readDecisions, recordApproval, recordResolution } from '../journal/decisions.js';
import { readWaiting, releaseWaitingRuns, toWaitingCall, type WaitingRow } from '../journal/waiting.js';
import type { ClientContext } from './context.js';
import { requireRun } from './runs.js';
import { wakeWorkflows } from './workflow.js';

export interface DecisionOptions {
  /** The default is the name of the operating system's user. */
  by?: string;
  reason?: string;
}

/** What a person found out about a write in doubt. `done` is the result that the tool would have returned. */
export type Resolution = { done: unknown } | { notDone: true };

type Verdict = Decision['verdict'];

/** The waiting calls that a verdict applies to. `seq` is set if the user named one call and not a whole run. */
interface Selection {
  runId: string;
  seq?: number;
  job: string;
  verdict: Verdict;
  calls: WaitingRow[];
}

export async function decide(
  context: ClientContext,
  id: string,
  verdict: 'approved' | 'rejected',
  options: DecisionOptions,
): Promise<WaitingCall[]> {
  const decision = { verdict, ...parseDecider(options) };
  const selection = await selectCalls(context, id, verdict);
  const tools = context.config.jobs.find(({ name }) => name === selection.job)?.tools;
  return decideEach(context, selection, async (call) => {
    const scope = tools?.find(({ name }) => name === call.tool)?.scope;
    return (await recordApproval(context.journal, { ...call, scope }, decision)) ? [] : undefined;
  });
}

export async function resolve(context: ClientContext, id: string, resolution: Resolution, options: DecisionOptions) {
  const done = 'done' in resolution;
  if (done === ('notDone' in resolution && resolution.notDone)) {
    throw new UsageError('Say either that the write was done, or that it was not.');
  }
  const decider = parseDecider(options);
  const selection = await selectCalls(context, id, done ? 'done' : 'not_done');
  const effects = new Set(selection.calls.map(({ effectId }) => effectId));
  if (done && effects.size > 1) {
    const calls = selection.calls.slice(0, 10).map(({ runId, seq }) => callId(runId, seq));
    throw new UsageError(
      `Run "${id}" has ${effects.size} writes in doubt, and each has a result of its own. Resolve them one by one: ${calls.join(', ')}.`,
    );
  }
  const [first] = selection.calls;
  const outcome = done && first ? await parseResult(context, selection.job, first.tool, resolution.done) : undefined;
  return decideEach(context, selection, async (call) => {
    const effectId = await recordResolution(context.journal, call, outcome, decider);
    return effectId === undefined ? undefined : releaseWaitingRuns(context.journal, effectId);
  });
}

/** `id` names one call or a whole run. Only the calls that wait for this kind of verdict are selected. */
async function selectCalls(context: ClientContext, id: string, verdict: Verdict): Promise<Selection> {
  const { runId, seq } = parseCallId(id);
  const { job } = await requireRun(context, runId);
  const waiting = await readWaiting(context.journal, runId);
  const calls = waiting.filter(
    (call) => isApproval(verdict) === (call.reason !== 'in_doubt') && (seq ?? call.seq) === call.seq,
  );
  return { runId, seq, job, verdict, calls };
}

/**
 * Records the verdict and returns the calls that it decided. Identical calls of one effect share a decision.
 * `record` returns the ids of any other runs to wake, or undefined if the call was already decided.
 */
async function decideEach(
  context: ClientContext,
  { runId, seq, verdict, calls }: Selection,
  record: (call: WaitingRow) => Promise<string[] | undefined>,
): Promise<WaitingCall[]> {
  const decisionKey = ({ digest, reason, effectId }: WaitingRow) => `${digest} ${reason} ${effectId}`;
  const decided = new Set<string>();
  const runsToWake = new Set([runId]);
  for (const call of calls) {
    const otherRuns = decided.has(decisionKey(call)) ? undefined : await record(call);
    if (otherRuns) decided.add(decisionKey(call));
    for (const id of otherRuns ?? []) runsToWake.add(id);
  }
  if (seq !== undefined && decided.size === 0) await requireSameVerdict(context, { runId, seq }, verdict);
  await wakeWorkflows(context, [...runsToWake]);
  return calls.filter((call) => decided.has(decisionKey(call))).map(toWaitingCall);
}

/** Throws for a call that is not waiting, unless it already has this verdict: repeating a decision is harmless. */
async function requireSameVerdict(context: ClientContext, { runId, seq }: CallKey, verdict: Verdict): Promise<void> {
  const decisions = await readDecisions(context.journal, { runId, seq });
  const last = decisions.findLast((decision) => isApproval(decision.verdict) === isApproval(verdict));
  if (last?.verdict === verdict) return;
  const id = callId(runId, seq);
  throw new UsageError(
    last
      ? `Call ${id} has been decided already: ${last.verdict.replace('_', ' ')}, by ${last.by}.`
      : `Call ${id} ${isApproval(verdict) ? 'does not wait for approval' : 'is not in doubt'}. \`durable-ptc status ${runId}\` lists the waiting calls.`,
  );
}

async function parseResult(context: ClientContext, job: string, name: string, value: unknown): Promise<Outcome> {
  const tool = findJob(context.config, job).tools.find((candidate) => candidate.name === name);
  if (!tool) throw new UsageError(`Job "${job}" no longer has the tool "${name}", so its result cannot be checked.`);
  const outcome = await resultOutcome(tool, value);
  if (outcome.state !== 'succeeded') {
    throw new UsageError(`That is not a result that ${name} could return. ${outcome.detail}`);
  }
  return outcome;
}

function isApproval(verdict: Verdict): boolean {
  return verdict === 'approved' || verdict === 'rejected';
}

function parseDecider({ by = systemUserName(), reason }: DecisionOptions): Decider {
  if (by.trim() === '') throw new UsageError('Say who decides, for the record: --by NAME, or the option `by`.');
  return { by, reason };
}

/** Returns an empty string if the system has no name for the user, as in a container that is run with a bare uid. */
function systemUserName(): string {
  try {
    return userInfo().username;
  } catch {
    return '';
  }
}
