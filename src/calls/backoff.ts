import { formatDuration } from '../base/duration.js';
import type { TimedResult } from '../base/timeout.js';
import { qualifyName } from '../definitions/effect-key.js';
import { isRetryLater } from '../definitions/retry-later.js';
import type { Tool } from '../definitions/tool.js';
import type { ToolBackoffs } from '../journal/backoffs.js';
import { recordToolBackoff } from '../journal/backoffs.js';
import type { OpenCall } from '../journal/calls.js';
import { setNotice } from '../journal/runs.js';
import type { CallContext } from './context.js';

/** Returns how long the tool's calls must still wait, because one of them has thrown `RetryLater`. */
export function getBackoffMs({ toolBackoffs }: { toolBackoffs: ToolBackoffs }, tool: Tool): number {
  const name = qualifyName(tool);
  return toolBackoffs?.find((backoff) => backoff.tool === name)?.ms ?? 0;
}

/** If the tool threw `RetryLater`, makes all workers back off from it and returns true. */
export async function backOffIfAsked({ journal }: CallContext, tool: Tool, call: OpenCall, result: TimedResult) {
  if (result.kind !== 'threw' || !isRetryLater(result.error)) return false;
  await recordToolBackoff(journal, qualifyName(tool), result.error.delayMs);
  await setNotice(journal, call.runId, `${tool.name} asked for a pause of ${formatDuration(result.error.delayMs)}`);
  return true;
}
