import { setTimeout as sleep } from 'node:timers/promises';
import { runWithTimeout } from '../base/timeout.js';
import { getToolTimeoutMs } from '../definitions/config.js';
import { callId } from '../definitions/ids.js';
import type { WriteTool } from '../definitions/tool.js';
import { recordLookUp } from '../journal/decisions.js';
import type { CallContext } from './context.js';
import type { KeyedWrite } from './identify-write.js';
import { wakeRunsWaitingOn } from './on-waiting.js';
import { resultOutcome } from './outcome.js';
import { hasAttemptsLeft, toolRetryDelayMs } from './retries.js';

/**
 * Asks the other system about a write in doubt, through the tool's `lookUp`. Returns true if that resolved the write.
 * If the write is not found, its request could still be in transit, so only a person can resolve it as not done.
 */
export async function lookUpWrite(context: CallContext, tool: WriteTool, write: KeyedWrite): Promise<boolean> {
  const { config, journal, log } = context;
  const { call, input, keyContext, id } = write;
  if (!tool.lookUp) return false;

  for (let attempt = 1; ; attempt++) {
    const lookUp = (signal: AbortSignal) =>
      tool.lookUp?.(input, { ...keyContext, attempt, idempotencyKey: id, signal });
    const result = await runWithTimeout(getToolTimeoutMs(tool, config), lookUp, context.signal);
    if (result.kind === 'returned') {
      // Database and HTTP clients also report "not found" as null, false, a count of 0 or an empty list.
      if (!result.value || (Array.isArray(result.value) && result.value.length === 0)) return false;
      const outcome = await resultOutcome(tool, result.value);
      if (outcome.state === 'succeeded') {
        await recordLookUp(journal, call, id, outcome);
        await wakeRunsWaitingOn(context, id);
        return true;
      }
    }
    const failure = result.kind === 'returned' ? 'invalid result' : result.kind;
    log.warn("A tool's lookUp failed", {
      run: call.runId,
      call: callId(call.runId, call.seq),
      tool: tool.name,
      failure,
    });
    if (result.kind === 'returned' || !hasAttemptsLeft(tool, attempt)) return false;
    await sleep(toolRetryDelayMs(config, attempt), undefined, { signal: context.signal });
  }
}
