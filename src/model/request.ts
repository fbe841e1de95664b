import type { MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import { readMessages } from '../engine/transcript.js';
import { readEntries } from '../journal/entries.js';
import type { Sql } from '../journal/journal.js';
import type { StartedRun } from '../journal/run-state.js';
import { type Threading, TOO_LONG } from './api-errors.js';

const THREADS_BETA = 'message-threads-2026-08-12';

/** The run's next request. To continue a thread, only the entries since its last response are read. */
export async function requestOf(sql: Sql, run: StartedRun, threading: Threading): Promise<MessageCreateParamsBase> {
  const { plan, position } = run;
  const thread = threading === 'continue' ? position.thread : null;
  checkSize(run.resultBytes);
  const all = await readMessages(sql, run.id, await readEntries(sql, run.id, thread?.entry, run.n));
  const messages = thread ? all.filter(({ role }) => role === 'user') : all;
  if (!thread) checkSize(Buffer.byteLength(JSON.stringify(messages)));

  const { tool_choice, betas, ...params } = run.settings.params;
  // Claude could never give its answer if every turn had to call a tool.
  const forced = tool_choice?.type === 'any' || tool_choice?.type === 'tool';
  return {
    ...params,
    model: plan.model,
    messages,
    container: position.container ?? undefined,
    tool_choice: forced && position.turns > 0 ? undefined : tool_choice,
    betas: threading === 'none' ? betas : [...(betas ?? []), THREADS_BETA],
    ...(thread
      ? { thread: { type: 'continue', previous_message_id: thread.id } }
      : { system: plan.system, tools: plan.tools, thread: threading === 'none' ? undefined : { type: 'create' } }),
  };
}

function checkSize(bytes: number): void {
  if (bytes <= SIZE_LIMITS.request) return;
  throw new UsageError(
    `The next request would be ${formatBytes(bytes)}, and the API's request limit is ${formatBytes(SIZE_LIMITS.request)}. ${TOO_LONG} Local execution has no such limit on results.`,
  );
}
