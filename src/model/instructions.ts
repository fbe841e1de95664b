// The messages that durable-ptc itself adds to a conversation. tool-descriptions.ts has what Claude is told of tools.

import { formatCount, joinLines, joinParagraphs } from '../base/format.js';
import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import type { Block } from '../journal/blocks.js';
import type { UnfinishedCell } from '../journal/entry.js';
import type { Failure } from '../journal/failures.js';

/** Joins the paragraphs into one text block, or into none if they are all empty. */
export function textBlocks(...paragraphs: (string | false | undefined)[]): Block[] {
  const words = joinParagraphs(...paragraphs);
  return words ? [{ type: 'text', text: words }] : [];
}

export const DRY_RUN =
  'This is a dry run. Tools that read are real. Tools that write do nothing. They return made-up values in the form of their usual output, often with an added "dry_run": true, or just {"dry_run": true}. Write the code as you would for a real run, give the answer that it computes, and say which figures rest on made-up values.';

export const REAL_RUN =
  'The dry run is over, and none of its writes were done. From here on, tools that write are real.';

export const REMINDER = `You have not submitted an answer. Call ${SUBMIT_RESULT} with it now.`;

export const STATE_LOST =
  'The container that ran your code is gone, and with it all variables, imports and files, those of earlier cells too. Set up again whatever you still need.';

export const STALE_READS =
  'Much time has passed, so reads will run afresh. What they return already reflects the writes done so far.';

export const RETRIED = 'This run did not complete, and an operator is now resuming it. Continue, and finish the job.';

export const UNFINISHED_CELL = {
  lost: 'was lost with its container',
  killed: 'was stopped',
  raised: 'failed with an error',
  unawaited: 'did not await all of its calls and tasks',
};

export const UNFINISHED_WORK = 'before its end, so its work may be only partly done.';

/** `certain` is false if the cell may have had nothing left to do, or a later cell may have done it. */
export function unfinishedCellReminder({ reason, certain }: { reason: UnfinishedCell['reason']; certain: boolean }) {
  const rerun = reason === 'lost' ? 'run it again, unchanged' : 'run it again, with a fix for the cause';
  const request = certain
    ? `The job cannot complete until you ${rerun}, and it finishes without an error.`
    : `It had made writes, and it is not clear that they are complete. If any of its writes are still to be made, ${rerun}. If they have all been made, run nothing more.`;
  return `Code that you ran ${UNFINISHED_CELL[reason]} ${UNFINISHED_WORK} ${request} Give each write that is already done exactly the same input as before: it then returns its recorded result, and is not done twice. End with your whole final answer.`;
}

export function runAgain(code: string[]): string | undefined {
  if (code.length === 0) return undefined;
  return [
    'This code was interrupted and its output is lost, but the writes that it made still stand. Run it again, unchanged. Calls that have already succeeded return their recorded results, so no write is done twice.',
    ...code.map(codeBlock),
  ].join('\n\n');
}

export function effectsDone(counts: { tool: string; done: number }[]): string {
  const listed = counts.map(({ tool, done }) => `${formatCount(done, 'call')} of ${tool}`);
  return `Writes that have succeeded so far: ${listed.join(', ') || 'none'}.`;
}

const MAX_LISTED_FAILURES = 20;

export function failedCalls(failures: Failure[]): string | undefined {
  if (failures.length === 0) return undefined;
  const total = failures[0]?.total ?? 0;
  const lines = failures
    .slice(0, MAX_LISTED_FAILURES)
    .map(
      ({ tool, input, result }) =>
        `- ${tool} ${JSON.stringify(input).slice(0, 200)}: ${JSON.stringify(result.slice(0, 200))}`,
    );
  return joinLines(
    `${formatCount(total, 'call')} failed, and must be made again. Running the same code does that.`,
    ...lines,
    total > lines.length && `- and ${total - lines.length} more`,
  );
}

export function pinnedScriptFailed(code: string, error: string): string {
  return `A saved script for this job was run first, and it broke. Do the job yourself.\n\n${codeBlock(code)}\n\n${codeBlock(error)}`;
}

/** The Markdown fence is longer than any run of backticks in the code, so the code cannot close it. */
function codeBlock(code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}python\n${code}\n${fence}`;
}
