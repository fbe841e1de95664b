// Spans that follow OpenTelemetry's conventions for generative AI. The Anthropic SDK makes the `chat` spans itself.

import { type Context, context, ROOT_CONTEXT, type Span, trace } from '@opentelemetry/api';
import { LRUCache } from 'lru-cache';
import type { Sql } from '../journal/journal.js';
import { setTraceIfMissing } from '../journal/traces.js';

const tracer = trace.getTracer('durable-ptc');

/** The context of each run's root span, by run id. It is undefined if tracing is off. */
const roots = new LRUCache<string, Promise<Context | undefined>>({ max: 5000 });

/** Makes the run's root span the parent of every span that `work` starts, on any worker. */
export async function inRunTrace<Result>(sql: Sql, runId: string, work: () => Promise<Result>): Promise<Result> {
  const found = roots.get(runId) ?? findOrStartRoot(sql, runId);
  roots.set(runId, found);
  const root = await found.catch(() => void roots.delete(runId));
  return root ? context.with(root, work) : work();
}

/** A run can outlive a process, but a span cannot. So the root span ends at once, and the journal stores its ids. */
async function findOrStartRoot(sql: Sql, runId: string): Promise<Context | undefined> {
  const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.conversation.id': runId };
  const span = tracer.startSpan('invoke_agent', { attributes }, ROOT_CONTEXT);
  const { traceId, spanId, traceFlags } = span.spanContext();
  if (!trace.isSpanContextValid(span.spanContext())) return undefined;

  const run = await setTraceIfMissing(sql, runId, { traceId, spanId, traceFlags });
  if (!run) return undefined;
  // If the run already has a root span, the new span is never ended, and so is never exported.
  if (run.trace.spanId === spanId) {
    span.updateName(`invoke_agent ${run.job}`).setAttribute('gen_ai.agent.name', run.job).end();
  }
  return trace.setSpanContext(ROOT_CONTEXT, { ...run.trace, isRemote: true });
}

/** Calls `work` inside a new span for a tool call. `work` must end the span. */
export function inToolSpan<Result>(
  { run, call, tool }: { run: string; call: string; tool: string },
  work: (span: Span) => Result,
): Result {
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.conversation.id': run,
    'gen_ai.tool.name': tool,
    'gen_ai.tool.type': 'function',
    'gen_ai.tool.call.id': call,
  };
  return tracer.startActiveSpan(`execute_tool ${tool}`, { attributes }, work);
}
