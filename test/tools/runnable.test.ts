import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { ToolError as SdkToolError } from '@anthropic-ai/sdk/lib/tools/ToolError';
import { fromRunnableTool, ToolError, toolContent } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { toInputJsonSchema } from '../../src/base/json-schema.js';
import { callTool, getRejection } from './calls.js';

const inputSchema = z.object({
  city: z.string().refine((city) => city !== 'Atlantis', 'is under water'),
  days: z.int().default(3),
});
const forecast = (run) => betaZodTool({ name: 'get-forecast', description: 'The weather.', inputSchema, run });

test('a tool keeps its schema, its defaults and its refinements', async () => {
  const runnable = forecast(({ city, days }) => `${days} days of sun in ${city}`);
  const tool = fromRunnableTool(runnable, { effect: 'read' });
  const { $schema: _, ...schema } = runnable.input_schema;
  expect(tool).toMatchObject({ name: 'get_forecast', description: 'The weather.', effect: 'read' });
  expect(toInputJsonSchema(tool.input, 'input')).toEqual(schema);
  expect(await callTool(tool, { city: 'Oslo' })).toBe('3 days of sun in Oslo');
  await expect(callTool(tool, { city: 'Atlantis' })).rejects.toThrow('city: is under water');
});

test("a JSON Schema tool's input is checked, which the SDK does not do", async () => {
  const inputSchema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
  const tool = fromRunnableTool(
    betaTool({ name: 'double', description: 'x2', inputSchema, run: ({ n }) => `${n * 2}` }),
  );
  expect(await callTool(tool, { n: 2 })).toBe('4');
  await expect(callTool(tool, { n: 'two' })).rejects.toThrow('integer');
});

test('a tool is a write that needs approval, and gets the signal and the idempotency key', async () => {
  const tool = fromRunnableTool(forecast((_, { signal, toolUse }) => `${signal.reason} ${toolUse.id}`));
  expect(tool).toMatchObject({ effect: 'once', approval: true });
  expect(await callTool(tool, { city: 'Oslo' }, AbortSignal.abort('stopped'))).toBe('stopped key-1');
});

test('text blocks become text, which a script can receive, and images stay blocks', async () => {
  const text = { type: 'text', text: 'Sun' };
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } };
  const resultFor = (blocks) => callTool(fromRunnableTool(forecast(() => blocks)), { city: 'Oslo' });
  expect(await resultFor([text, text])).toBe('Sun\nSun');
  expect(await resultFor([text, image])).toEqual(toolContent([text, image]));
});

test.for([
  [{ effect: 'read' }, new SdkToolError('No such city'), true],
  [{ errorsChangeNothing: true }, new SdkToolError('No such city'), true],
  [{}, new SdkToolError('No such city'), false],
  [{ effect: 'read' }, new Error('Down'), false],
])('with %j, whether %s becomes a ToolError is %s', async ([overrides, error, isToolError]) => {
  const runnable = forecast(() => Promise.reject(error));
  const thrown = await getRejection(callTool(fromRunnableTool(runnable, overrides), { city: 'Oslo' }));
  expect(thrown.message).toBe(error.message);
  expect(thrown instanceof ToolError).toBe(isToolError);
});
