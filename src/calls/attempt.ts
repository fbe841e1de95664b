import { SpanStatusCode } from '@opentelemetry/api';
import { log } from '@temporalio/activity';
import { runWithTimeout, type Settled, type TimedResult } from '../base/timeout.js';
import { callId } from '../definitions/ids.js';
import type { Tool } from '../definitions/tool.js';
import { isToolError } from '../definitions/tool-error.js';
import type { OpenCall } from '../journal/calls.js';
import { time } from '../telemetry/metrics.js';
import { inToolSpan } from '../telemetry/traces.js';
import type { Ticket } from './throttle.js';

interface Occasion {
  tool: Tool;
  /** For a bulk tool, the first of its chunk. */
  call: OpenCall;
  ticket: Ticket;
  timeoutMs: number;
  interrupt?: AbortSignal;
}

/** One attempt of a tool: within its limits, and logged, timed and traced by its ids alone. */
export function attemptTool<Value>(
  { tool, call, ticket, timeoutMs, interrupt }: Occasion,
  work: (signal: AbortSignal) => Value,
): Promise<TimedResult<Awaited<Value>>> {
  const ids = { run: call.runId, call: callId(call.runId, call.seq), tool: tool.name };
  return inToolSpan(ids, async (span) => {
    const startedAt = performance.now();
    let outcome = 'interrupted';
    try {
      const tried = await runWithTimeout(
        timeoutMs,
        (signal) => ticket.use(async () => work(signal), timeoutMs),
        interrupt,
      );
      outcome = labelOf(tool, tried);
      return tried;
    } finally {
      const ms = performance.now() - startedAt;
      time('tool_seconds', { tool: tool.name, outcome }, ms);
      log[tool.effect === 'read' ? 'debug' : 'info']('Tool attempt finished', { ...ids, outcome, ms: Math.round(ms) });
      if (outcome !== 'ok') span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', outcome);
      span.end();
    }
  });
}

/** A read returns how each of its inputs settled. Its attempt is as good as the first that threw. */
function labelOf(tool: Tool, tried: TimedResult): 'ok' | 'declined' | 'error' | 'timeout' {
  if (tried.kind === 'timed out') return 'timeout';
  const each = tried.kind === 'returned' && tool.effect === 'read' ? (tried.value as Settled[]) : [tried];
  const threw = each.find((settled) => settled.kind === 'threw');
  if (!threw) return 'ok';
  return isToolError(threw.error) ? 'declined' : 'error';
}
