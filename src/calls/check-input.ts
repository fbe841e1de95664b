import { type Schema, Validator } from '@cfworker/json-schema';
import type { z } from 'zod';
import { flatten, isRecord } from '../base/json.js';
import { toInputJsonSchema } from '../base/json-schema.js';
import { settle } from '../base/timeout.js';
import { normalizeKey } from '../definitions/effect-key.js';
import type { KeyContext, Tool } from '../definitions/tool.js';
import type { CheckedInput } from './compare-inputs.js';
import { computeKey } from './identify-write.js';

/** Returns a function that finds an input's invalid fields and, for a write, computes its key despite them. */
export function createInputChecker(tool: Tool, keyContext: KeyContext): (input: unknown) => Promise<CheckedInput> {
  const schema = toInputJsonSchema(tool.input, tool.name) as Schema;
  const notes = (tool.effect !== 'read' && tool.notes) || [];
  return async (input) => {
    const parsed = await tool.input.safeParseAsync(input).catch(() => undefined);
    const issues = parsed?.error?.issues ?? [];
    const values = new Map([...flatten(input)].filter(([path]) => !notes.includes(path.split('/')[1] ?? '')));
    const key =
      tool.effect === 'read' ? undefined : await settle(() => computeKey(tool, parsed?.data ?? input, keyContext));
    return {
      values,
      invalidPaths: findInvalidPaths(issues, schema, input),
      // Unknown fields count as mistakes only if the schema has rejected the input.
      unknownPaths: new Set(issues.length > 0 ? [...values.keys()].filter((path) => !hasPath(schema, path)) : []),
      key: key?.kind === 'returned' ? normalizeKey(key.value) : undefined,
    };
  };
}

function findInvalidPaths(issues: z.core.$ZodIssue[], schema: Schema, input: unknown): string[] {
  // An object that has an unknown field is not itself invalid.
  const paths = issues
    .filter(({ code }) => code !== 'unrecognized_keys')
    .map(({ path }) => path.map((part) => `/${String(part)}`).join(''));
  // An adopted tool may report only its first issue, or no field at all. Its JSON Schema gives the exact paths.
  if (issues.some(({ code }) => code === 'custom')) paths.push(...findJsonSchemaViolations(schema, input));
  // Keep only the most specific paths.
  const parents = new Set(paths.flatMap((path) => (path ? path.slice(0, path.lastIndexOf('/')) : [])));
  return [...new Set(paths)].filter((path) => !parents.has(path));
}

function findJsonSchemaViolations(schema: Schema, input: unknown): string[] {
  try {
    const { errors } = new Validator(structuredClone(schema), '2020-12', false).validate(input);
    return errors.map(({ instanceLocation, keyword, error }) => {
      const missingField = keyword === 'required' && error.match(/"(.*)"/)?.[1];
      return `${decodeURI(instanceLocation.slice(1))}${missingField ? `/${missingField}` : ''}`;
    });
  } catch {
    return [];
  }
}

/** Returns false if the path leads through an object whose schema does not list the next field. */
function hasPath(schema: Schema, path: string): boolean {
  let inner: unknown = schema;
  for (const field of path.split('/').slice(1)) {
    const { properties, items } = Object(inner);
    if (isRecord(properties) && !Object.hasOwn(properties, field)) return false;
    inner = properties?.[field] ?? items;
  }
  return true;
}
