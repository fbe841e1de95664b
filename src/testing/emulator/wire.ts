import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { Malformed } from './api-error.js';

const Block = z.looseObject({ type: z.string() });
const Content = z.union([z.string(), z.array(Block)]);
const Message = z.object({ role: z.enum(['user', 'assistant', 'system']), content: Content });

const Tool = z.looseObject({
  type: z.string().nullish(),
  name: z
    .string()
    .regex(/^[\w-]{1,128}$/)
    .optional(),
  description: z.string().optional(),
  input_schema: z.looseObject({ type: z.literal('object') }).optional(),
  allowed_callers: z.array(z.string().regex(/^(direct|code_execution_\d{8})$/)).optional(),
});

const Request = z.looseObject({
  model: z.string(),
  max_tokens: z.int().nonnegative(),
  messages: z.array(Message).max(100_000),
  system: Content.optional(),
  tools: z.array(Tool).optional(),
  tool_choice: z.looseObject({ name: z.string().optional() }).optional(),
  output_config: z.looseObject({}).optional(),
  stream: z.boolean().optional(),
  container: z
    .union([z.string(), z.strictObject({ id: z.string().nullish(), skills: z.array(z.unknown()).nullish() })])
    .nullish()
    .transform((container) => (typeof container === 'string' ? container : (container?.id ?? undefined))),
  thread: z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('create') }),
      z.object({ type: z.literal('continue'), previous_message_id: z.string() }),
    ])
    .nullish(),
});

const call = { id: z.string(), name: z.string(), input: z.record(z.string(), z.unknown()) };

/** The blocks that the emulator acts on. All others pass through. */
const KnownBlock = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string().regex(/\S/, 'text content blocks must be non-empty') }),
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal('server_tool_use'), ...call }),
  z.object({ type: z.literal('tool_use'), ...call, caller: z.object({ tool_id: z.string().optional() }).nullish() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: Content.default(''),
    is_error: z.boolean().optional(),
  }),
  z.object({
    type: z.literal('code_execution_tool_result'),
    tool_use_id: z.string(),
    content: z.object({
      stdout: z.string().default(''),
      stderr: z.string().default(''),
      error_code: z.string().optional(),
    }),
  }),
]);
const KNOWN_TYPES = new Set<string>(KnownBlock.options.map((option) => option.shape.type.value));

export type Block = z.infer<typeof Block>;
export type Content = z.infer<typeof Content>;
export type Message = z.infer<typeof Message>;
export type Tool = z.infer<typeof Tool>;
export type Request = z.infer<typeof Request>;
export type Known<Type> = Extract<z.infer<typeof KnownBlock>, { type: Type }>;

function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, ...path: string[]): z.infer<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new Malformed(`${[...path, ...(issue?.path ?? [])].join('.') || 'body'}: ${issue?.message}`);
}

export const parseRequest = (body: unknown) => parse(Request, body);

export const parseBlock = (block: Block) =>
  KNOWN_TYPES.has(block.type) ? parse(KnownBlock, block, block.type) : undefined;

export const blocksOf = (content: Content): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

export const textOf = (content: Content) =>
  blocksOf(content)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');

export const newId = (prefix: string) => `${prefix}_01${randomUUID().replaceAll('-', '').slice(-22)}`;
