import { SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { defineTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

const look = defineTool({
  name: 'look',
  description: 'Looks.',
  input: z.object({ text: z.string() }),
  effect: 'read',
  run(_, { attempt }) {
    if (attempt === 1) throw new Error('SECRET exception');
    trace.getTracer('erp').startSpan('query').end();
    return 'SECRET result';
  },
});

test('a run is one trace, with one span for each request and each attempt, and no content', async () => {
  const model = [{ text: 'SECRET words', code: `print(await look({'text': 'SECRET input'}))` }];
  const { client, api, sql } = await testHarness(
    { jobs: [jobWith({ tools: [look], prompt: 'SECRET prompt' })] },
    { model },
  );
  const run = await client.run('job');

  const spans = exporter.getFinishedSpans();
  const spansOf = (operation) => spans.filter(({ attributes }) => attributes['gen_ai.operation.name'] === operation);
  const [[root], chats, tools] = ['invoke_agent', 'chat', 'execute_tool'].map(spansOf);
  expect(spans).toHaveLength(1 + api.requests.length + 2 + 1);
  expect(root).toMatchObject({ name: 'invoke_agent job', attributes: { 'gen_ai.agent.name': 'job' } });
  expect(root.parentSpanContext).toBeUndefined();
  const { traceId, spanId } = root.spanContext();
  for (const span of [...chats, ...tools]) {
    expect(span.parentSpanContext).toMatchObject({ traceId, spanId });
    expect(span.attributes['gen_ai.conversation.id']).toBe(run.id);
  }
  // The journal stores the root span's ids, so that another worker can add spans to the trace.
  expect(await sql('select trace from durable_ptc._runs')).toMatchObject([{ trace: { traceId, spanId } }]);

  expect(chats).toHaveLength(api.requests.length);
  const outputTokens = chats.reduce((sum, { attributes }) => sum + Number(attributes['gen_ai.usage.output_tokens']), 0);
  expect(outputTokens).toBe(run.usage.outputTokens);
  const attributes = { 'gen_ai.tool.name': 'look', 'gen_ai.tool.call.id': `${run.id}#1` };
  expect(tools).toMatchObject([
    { name: 'execute_tool look', status: { code: SpanStatusCode.ERROR }, attributes: { 'error.type': 'error' } },
    { name: 'execute_tool look', status: { code: SpanStatusCode.UNSET }, attributes },
  ]);
  expect(spans.find(({ name }) => name === 'query')?.parentSpanContext?.spanId).toBe(tools[1].spanContext().spanId);
  const exported = spans.map(({ name, attributes, events, status }) => ({ name, attributes, events, status }));
  expect(JSON.stringify(exported)).not.toMatch('SECRET');
});
