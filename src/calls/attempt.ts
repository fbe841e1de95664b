import { SpanStatusCode } from '@opentelemetry/api';
import type { Settled, TimedResult } from '../base/timeout.js';
import { runWithTimeout } from '../base/timeout.js';
import { getToolTimeoutMs } from '../definitions/config.js';
import { callId } from '../definitions/ids.js';
import { isRetryLater } from '../definitions/retry-later.js';
import type { Tool } from '../definitions/tool.js';
import { isToolError } from '../definitions/tool-error.js';
import type { OpenCall } from '../journal/calls.js';
import { inToolSpan } from '../telemetry/traces.js';
import type { CallContext } from './context.js';
import type { Permit } from './throttle.js';

interface AttemptOptions {
  tool: Tool;
  /** For a bulk tool, the first call of the chunk. */
  call: OpenCall;
  permit: Permit;
  /** Abandons the attempt, which then rejects. Writes are never interrupted. */
  interrupt?: AbortSignal;
}

/** Makes one attempt of a tool under its timeout. Logs, metrics and traces get only ids, never inputs or results. */
export function attemptTool<Value>(
  { config, log, metrics }: CallContext,
  { tool, call, permit, interrupt }: AttemptOptions,
  run: (signal: AbortSignal) => Value,
): Promise<TimedResult<Awaited<Value>>> {
  const ids = { run: call.runId, call: callId(call.runId, call.seq), tool: tool.name };
  const timeoutMs = getToolTimeoutMs(tool, config);
  const start = (signal: AbortSignal) => permit.use(async () => run(signal), timeoutMs);
  return inToolSpan(ids, async (span) => {
    const startedAt = performance.now();
    let outcome = 'interrupted';
    try {
      const result = await runWithTimeout(timeoutMs, start, interrupt);
      outcome = outcomeLabel(tool, result);
      return result;
    } finally {
      const ms = performance.now() - startedAt;
      metrics.time('tool_seconds', { tool: tool.name, outcome }, ms);
      log[tool.effect === 'read' ? 'debug' : 'info']('Tool attempt finished', { ...ids, outcome, ms: Math.round(ms) });
      if (outcome !== 'ok') span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', outcome);
      span.end();
    }
  });
}

/** A read's attempt returns one result for each input, and is labelled by the first of them that threw. */
function outcomeLabel(tool: Tool, result: TimedResult): 'ok' | 'declined' | 'retry_later' | 'error' | 'timeout' {
  if (result.kind === 'timed out') return 'timeout';
  const results = result.kind === 'returned' && tool.effect === 'read' ? (result.value as Settled[]) : [result];
  const threw = results.find((each) => each.kind === 'threw');
  if (!threw) return 'ok';
  if (isRetryLater(threw.error)) return 'retry_later';
  return isToolError(threw.error) ? 'declined' : 'error';
}
