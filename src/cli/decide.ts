import { formatCount, joinParagraphs } from '../base/format.js';
import type { Client } from '../client/client.js';
import type { DecisionOptions } from '../client/decisions.js';
import { callDigest, parseCallId } from '../definitions/ids.js';
import type { WaitingCall } from '../definitions/run.js';
import { EXIT_STATUS } from './exit-status.js';
import { renderCall } from './render-text.js';
import { describeWaiting } from './render-waiting.js';
import { confirm, type GlobalOptions, isInteractive, print, printNotice } from './terminal.js';
import { withProjectWorkspace } from './workspace.js';

export type DecideOptions = GlobalOptions & DecisionOptions;

const VERBS = {
  approve: { question: 'Approve', label: 'Approved' },
  reject: { question: 'Reject', label: 'Rejected' },
};

/** Records a person's decision, and prints one line for each decided call, beginning with `label`. */
export function recordDecision(
  options: DecideOptions,
  label: string,
  record: (client: Client) => Promise<WaitingCall[]>,
): Promise<void> {
  return withProjectWorkspace(options, async ({ client }) => {
    const decided = await record(client);
    const lines = decided.map((call) => `${label} ${renderCall(call)}`);
    const nothing = process.exitCode ? 'Nothing was decided.' : 'Nothing was left to decide.';
    print(options, { decided }, () => lines.join('\n') || nothing);
  });
}

/** Decides a call, or all the waiting calls of a run. On a terminal, a run's calls are listed and confirmed first. */
export function approveOrReject(verb: keyof typeof VERBS, options: DecideOptions, id: string): Promise<void> {
  const { question, label } = VERBS[verb];
  return recordDecision(options, label, async (client) => {
    const decide = (target: string) => client[verb](target, options);
    if (!isInteractive()) return decide(id);

    const { runId } = parseCallId(id);
    const readWaiting = async () => (await client.status(runId)).waiting.filter(({ reason }) => reason !== 'in_doubt');
    const listed = (await readWaiting()).filter(({ call }) => id === runId || id === call);
    // A possible repeat is always shown before it is approved. The call may have become one only after an earlier
    // approval, so a person who runs the same command again might not have seen the earlier write.
    const approvesRepeat = verb === 'approve' && listed[0]?.reason === 'possible_repeat';
    if (id !== runId && !approvesRepeat) return decide(id);
    if (listed.length === 0) return [];
    printNotice(`${joinParagraphs(...listed.map(describeWaiting))}\n`);
    if (await confirm(`${question} ${formatCount(listed.length, 'call')}?`)) {
      return decideListed(listed, readWaiting, decide);
    }
    process.exitCode = EXIT_STATUS.failed;
    return [];
  });
}

/** Decides each call that still waits for the reason that the person saw. The run may have moved on meanwhile. */
async function decideListed(
  listed: WaitingCall[],
  readWaiting: () => Promise<WaitingCall[]>,
  decide: (id: string) => Promise<WaitingCall[]>,
): Promise<WaitingCall[]> {
  const isWaiting = async ({ call, reason }: WaitingCall) =>
    (await readWaiting()).some((each) => each.call === call && each.reason === reason);
  const tryToDecide = (call: WaitingCall) =>
    decide(call.call).catch(async (error) => ((await isWaiting(call)) ? Promise.reject(error) : []));

  const decided: WaitingCall[] = [];
  for (const call of listed) {
    const isDecided = (await isWaiting(call))
      ? (await tryToDecide(call)).length > 0
      : decided.some((earlier) => sharesApproval(earlier, call));
    if (isDecided) decided.push(call);
    else {
      printNotice(`Not decided, because it has changed since it was listed: ${renderCall(call)}`);
      process.exitCode = EXIT_STATUS.failed;
    }
  }
  return decided;
}

/** One approval or rejection covers all of a run's calls that have the same tool and input. */
function sharesApproval(one: WaitingCall, other: WaitingCall): boolean {
  return one.reason === 'approval' && other.reason === 'approval' && callDigest(one) === callDigest(other);
}
