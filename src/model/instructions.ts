// The messages that durable-ptc itself adds to a conversation. tool-descriptions.ts has what Claude is told of tools.

import { joinParagraphs } from '../base/format.js';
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
  'This is a dry run. Tools that read are real. Tools that write do nothing, and return placeholder values in the form of their usual output, or {"dry_run": true}. Call them as you would in a real run.';

export const REAL_RUN =
  'The dry run is over, and none of its writes were done. From here on, tools that write are real.';

export const REMINDER = `You have not handed in an answer. Call ${SUBMIT_RESULT} with it now.`;

export const STATE_LOST =
  'The container that ran your code is gone, and with it all variables, imports and files, those of earlier cells too. Set up again whatever you still need.';

export const STALE_READS =
  'Much time has passed, so reads will run afresh. What they return already reflects the effects done so far.';

export const RETRIED = 'This run was stopped, and has been taken up again. Carry on, and finish the job.';

export const UNFINISHED_CELL = {
  lost: 'was lost with its container',
  killed: 'was stopped at a limit',
  raised: 'failed with an error',
};

export function unfinishedCellReminder(reason: UnfinishedCell['reason']): string {
  return `Code that you ran ${UNFINISHED_CELL[reason]} before its end, so its work may be only partly done. Run that code again, with any fix that it needs, until it finishes without an error. A write that is already done is answered from a record if you give it the same input, and is not done twice. Then give your final answer.`;
}

export function runAgain(code: string[]): string | undefined {
  if (code.length === 0) return undefined;
  return [
    'The work of this code was lost. Run it again, unchanged. Calls that it has already made are answered from a record, so no write is done twice.',
    ...code.map(codeBlock),
  ].join('\n\n');
}

export function effectsDone(counts: { tool: string; done: number }[]): string {
  return `Effects done so far: ${counts.map(({ tool, done }) => `${tool}: ${done}`).join(', ') || 'none'}.`;
}

export function failedCalls(failures: Failure[]): string | undefined {
  if (failures.length === 0) return undefined;
  const lines = failures.slice(0, 20).map(({ tool, input }) => `- ${tool} ${JSON.stringify(input).slice(0, 200)}`);
  return [`Calls that failed, and must be made again: ${failures[0]?.total}. Among them:`, ...lines].join('\n');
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
