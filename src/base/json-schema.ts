import { z } from 'zod';
import { messageOf, UsageError } from './errors.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;
type Options = NonNullable<Parameters<typeof z.toJSONSchema>[1]>;

/** Returns the JSON Schema of the values that `schema` accepts. `label` names the schema in errors. */
export function toInputJsonSchema(schema: z.ZodType, label: string): JsonSchema & { type: 'object' } {
  const json = toJsonSchema(schema, { io: 'input' }, label);
  if (json.type !== 'object') throw new UsageError(`${label} must be an object. Wrap it: z.object({ value: … }).`);
  return { ...json, type: 'object' };
}

/** Returns the JSON Schema of the values that `schema` produces, after they are serialized as JSON. */
export function toOutputJsonSchema(schema: z.ZodType, label: string): JsonSchema {
  const override: Options['override'] = ({ zodSchema, jsonSchema }) => {
    const { type } = zodSchema._zod.def;
    if (type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
    if (type === 'bigint') jsonSchema.type = 'integer';
    if (type === 'map' || type === 'set') throw new Error(`a ${type} cannot be serialized as JSON`);
  };
  return toJsonSchema(schema, { io: 'output', unrepresentable: 'any', override }, label);
}

export function isRecursive(schema: z.ZodType): boolean {
  try {
    z.toJSONSchema(schema, { io: 'input', cycles: 'throw', unrepresentable: 'any' });
    return false;
  } catch {
    return true;
  }
}

function toJsonSchema(schema: z.ZodType, options: Options, label: string): JsonSchema {
  try {
    const { $schema: _, ...json } = z.toJSONSchema(schema, options);
    return json;
  } catch (error) {
    throw new UsageError(`${label} cannot be described to Claude (${messageOf(error)}). Use JSON's own types.`);
  }
}
