import { z } from 'zod';
import { MalformedError } from './api-error.js';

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

const callFields = { id: z.string(), name: z.string(), input: z.record(z.string(), z.unknown()) };

/** The block types that the emulator interprets. Blocks of any other type pass through unchecked. */
const InterpretedBlock = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string().regex(/\S/, 'text content blocks must be non-empty') }),
  z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal('server_tool_use'), ...callFields }),
  z.object({
    type: z.literal('tool_use'),
    ...callFields,
    caller: z.object({ tool_id: z.string().optional() }).nullish(),
  }),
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
const INTERPRETED_TYPES = new Set<string>(InterpretedBlock.options.map((option) => option.shape.type.value));

export type Block = z.infer<typeof Block>;
type Content = z.infer<typeof Content>;
export type Message = z.infer<typeof Message>;
export type Tool = z.infer<typeof Tool>;
export type Request = z.infer<typeof Request>;
export type ToolUseBlock = Extract<z.infer<typeof InterpretedBlock>, { type: 'tool_use' }>;

function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, ...path: string[]): z.infer<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new MalformedError(`${[...path, ...(issue?.path ?? [])].join('.') || 'body'}: ${issue?.message}`);
}

export const parseRequest = (body: unknown) => parse(Request, body);

/** Returns undefined for a block that the emulator does not interpret. */
export const parseBlock = (block: Block) =>
  INTERPRETED_TYPES.has(block.type) ? parse(InterpretedBlock, block, block.type) : undefined;

export const toBlocks = (content: Content): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

export const extractText = (content: Content) =>
  toBlocks(content)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');
