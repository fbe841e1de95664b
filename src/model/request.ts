import type { BetaMessageParam, MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { StartedRun } from '../journal/run-state.js';
import { SHORTEN_HINT, type Threading } from './api-errors.js';

const THREADS_BETA = 'message-threads-2026-08-12';

/** Builds the run's next request. To continue a thread, pass only the messages since the thread's last response. */
export function buildRequest(
  { plan, position, settings }: StartedRun,
  messages: BetaMessageParam[],
  threading: Threading,
): MessageCreateParamsBase {
  const thread = threading === 'continue' ? position.thread : null;
  if (!thread) checkRequestSize(Buffer.byteLength(JSON.stringify(messages)));
  const { tool_choice, betas, ...params } = settings.params;
  // A forced `tool_choice` applies to the first turn only. If it applied to every turn, Claude could never finish.
  const forced = tool_choice?.type === 'any' || tool_choice?.type === 'tool';
  return {
    ...params,
    model: plan.model,
    messages: thread ? messages.filter(({ role }) => role === 'user') : messages,
    container: position.container ?? undefined,
    tool_choice: forced && position.turns > 0 ? undefined : tool_choice,
    betas: threading === 'none' ? betas : [...(betas ?? []), THREADS_BETA],
    ...(thread
      ? { thread: { type: 'continue', previous_message_id: thread.id } }
      : { system: plan.system, tools: plan.tools, thread: threading === 'none' ? undefined : { type: 'create' } }),
  };
}

export function checkRequestSize(bytes: number): void {
  if (bytes <= SIZE_LIMITS.request) return;
  throw new UsageError(
    `The next request would be ${formatBytes(bytes)}, and the API's request limit is ${formatBytes(SIZE_LIMITS.request)}. ${SHORTEN_HINT} Local execution has no such limit on results.`,
  );
}
