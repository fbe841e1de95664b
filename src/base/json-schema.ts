import { z } from 'zod';
import { messageOf, UsageError } from './errors.js';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** What Claude must send for `schema` to accept it. */
export function inputJsonSchema(schema: z.ZodType, what: string): JsonSchema & { type: 'object' } {
  const json = convert(schema, { io: 'input' }, what);
  if (json.type !== 'object') throw new UsageError(`${what} must be an object. Wrap it: z.object({ value: … }).`);
  return { ...json, type: 'object' };
}

/** What a value that passed `schema` looks like once it is written as JSON. */
export function outputJsonSchema(schema: z.ZodType, what: string): JsonSchema {
  const override: Options['override'] = ({ zodSchema, jsonSchema }) => {
    const { type } = zodSchema._zod.def;
    if (type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
    if (type === 'bigint') jsonSchema.type = 'integer';
    if (type === 'map' || type === 'set') throw new Error(`a ${type} has no JSON form`);
  };
  return convert(schema, { io: 'output', unrepresentable: 'any', override }, what);
}

export function isRecursive(schema: z.ZodType): boolean {
  try {
    z.toJSONSchema(schema, { io: 'input', cycles: 'throw', unrepresentable: 'any' });
    return false;
  } catch {
    return true;
  }
}

type Options = NonNullable<Parameters<typeof z.toJSONSchema>[1]>;

function convert(schema: z.ZodType, options: Options, what: string): JsonSchema {
  try {
    const { $schema: _, ...json } = z.toJSONSchema(schema, options);
    return json;
  } catch (error) {
    throw new UsageError(`${what} cannot be described to Claude (${messageOf(error)}). Use JSON's own types.`);
  }
}
