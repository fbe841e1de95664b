// This file is compiled by types.test.ts, and is never run.
import { createClient, defineConfig, defineJob, defineTool } from 'durable-ptc';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const look = { name: 'look', description: 'Looks.', input: z.object({ id: z.string(), page: z.number().default(1) }) };
type Input = { id: string; page: number };

const read = defineTool({
  ...look,
  output: z.array(z.number()),
  effect: 'read',
  approval: (input) => expectTypeOf(input).toEqualTypeOf<Input>(),
  run(input, context) {
    expectTypeOf(input).toEqualTypeOf<Input>();
    expectTypeOf(context).not.toHaveProperty('db');
    return [1];
  },
});
const bulk = defineTool({ ...look, effect: 'read', runBulk: (inputs) => inputs.map(({ id }) => id.length) });
const write = defineTool({
  ...look,
  effect: 'transactional',
  key: ({ id }, { asOf }) => `${id} ${asOf.toISOString()}`,
  run: ({ id }, { db }) => db.query('select $1', [id]),
});

// @ts-expect-error The result does not match the output schema.
defineTool({ ...look, output: z.number(), effect: 'read', run: () => 'one' });
// @ts-expect-error A write needs a key.
defineTool({ ...look, effect: 'once', run: () => 1 });
// @ts-expect-error Only a read can be bulk.
defineTool({ ...look, effect: 'once', key: () => '', runBulk: () => [] });

const audit = defineJob({
  name: 'audit',
  model: 'claude-opus-5-5',
  input: z.object({ month: z.string(), limit: z.number().default(5) }),
  prompt(input) {
    expectTypeOf(input).toEqualTypeOf<{ month: string; limit: number }>();
    return input.month;
  },
  tools: [read, bulk, write],
  output: z.object({ total: z.number() }),
});
const chat = defineJob({ name: 'chat', model: 'claude-opus-5-5', prompt: 'Hello.', tools: [] });
const client = await createClient(defineConfig({ jobs: [audit, chat] }));

expectTypeOf((await client.run('audit', { month: 'May' })).output).toEqualTypeOf<{ total: number } | null>();
expectTypeOf((await (await client.start('audit', { month: 'May' })).wait()).output?.total).toEqualTypeOf<
  number | undefined
>();
expectTypeOf((await client.run('chat')).output).toEqualTypeOf<null>();
// @ts-expect-error The config has no such job.
await client.run('audits', { month: 'May' });
// @ts-expect-error The input does not match the job's schema.
await client.run('audit', { month: 5 });
