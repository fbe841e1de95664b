import { formatDuration } from '../base/duration.js';
import type { TimedResult } from '../base/timeout.js';
import { qualifyName } from '../definitions/effect-key.js';
import { isRetryLater } from '../definitions/retry-later.js';
import type { Tool } from '../definitions/tool.js';
import type { ToolBackoffs } from '../journal/backoffs.js';
import { isToolBackingOff, recordToolBackoff } from '../journal/backoffs.js';
import type { OpenCall } from '../journal/calls.js';
import { setNotice } from '../journal/runs.js';
import type { CallContext } from './context.js';
import type { Permit } from './throttle.js';

/** Returns how long the tool's calls must still wait after one of them threw `RetryLater`, or 0. */
export function getBackoffMs({ toolBackoffs }: { toolBackoffs: ToolBackoffs }, tool: Tool): number {
  const name = qualifyName(tool);
  return toolBackoffs?.find((backoff) => backoff.tool === name)?.ms ?? 0;
}

/** Returns a permit to run the tool, or the reason why the call must be scheduled again. */
export async function acquirePermit(
  { journal, throttle }: CallContext,
  tool: Tool,
): Promise<Permit | 'throttled' | 'stopped'> {
  const permit = await throttle.acquire(tool);
  if (!permit) return 'throttled';
  // While this call waited for a slot, the call that had the slot may have thrown `RetryLater`.
  let mayStart = false;
  try {
    mayStart = !(permit.concurrencySlot ?? permit.rateSlot) || !(await isToolBackingOff(journal, qualifyName(tool)));
  } finally {
    if (!mayStart) await permit.release();
  }
  return mayStart ? permit : 'stopped';
}

/** Returns the delay that the tool asked for, or 0 if it did not throw `RetryLater`. */
export function getRequestedDelayMs(result: TimedResult): number {
  return result.kind === 'threw' && isRetryLater(result.error) ? result.error.delayMs : 0;
}

/** If any of an attempt's results is a `RetryLater`, makes all workers back off from the tool and returns true. */
export async function backOffIfAsked({ journal }: CallContext, tool: Tool, call: OpenCall, results: TimedResult[]) {
  const delayMs = results.reduce((longest, result) => Math.max(longest, getRequestedDelayMs(result)), 0);
  if (delayMs === 0) return false;
  await recordToolBackoff(journal, qualifyName(tool), delayMs);
  await setNotice(journal, call.runId, `${tool.name} asked for a pause of ${formatDuration(delayMs)}`);
  return true;
}
