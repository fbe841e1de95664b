import { type SchemaDraft, Validator } from '@cfworker/json-schema';
import { z } from 'zod';
import { messageOf } from '../base/errors.js';
import { resolveRef } from '../base/json-pointer.js';

type Json = Record<string, unknown>;

const DRAFTS: Record<string, SchemaDraft> = { 'draft-04': '4', 'draft-06': '7', 'draft-07': '7', '2019-09': '2019-09' };

/**
 * Returns a zod schema that validates against a JSON Schema and converts back to exactly that schema. Translating it
 * to zod's own types would drop the keywords that zod lacks, and fill in defaults that the tool should apply itself.
 */
export function wrapJsonSchema(schema: Json): z.ZodType<Json, unknown> {
  const draft = Object.entries(DRAFTS).find(([name]) => String(schema.$schema).includes(name))?.[1];
  const validator = new Validator(structuredClone(schema), draft ?? '2020-12');
  const validating = wrapWithoutValidation(schema).superRefine((value, context) => {
    try {
      for (const { instanceLocation, error } of validator.validate(value).errors) {
        context.addIssue({ code: 'custom', path: instanceLocation.split('/').slice(1), message: error });
      }
    } catch (error) {
      context.addIssue(`The tool's schema cannot be applied: ${messageOf(error)}`);
    }
  });
  // The cast is safe because a tool's schema has the type "object", which the validator enforces.
  return validating as z.ZodType<Json, unknown>;
}

/** Returns a zod schema that accepts any value and converts back to exactly `schema`. */
export function wrapWithoutValidation(schema: Json): z.ZodUnknown {
  // zod would treat `id` as the name of a definition.
  const { id: _, ...keywords } = schema;
  return z.unknown().meta(keywords);
}

/** Returns whether a `$ref` leads back to itself. The API refuses such a schema in a tool that code can call. */
export function hasRecursiveRef(root: Json): boolean {
  const acyclicRefs = new Set<string>();
  function hasCycle(node: unknown, followedRefs: string[]): boolean {
    if (typeof node !== 'object' || node === null) return false;
    return Object.entries(node).some(([key, value]) => {
      if (key !== '$ref' || typeof value !== 'string') return hasCycle(value, followedRefs);
      if (acyclicRefs.has(value)) return false;
      if (followedRefs.includes(value) || hasCycle(resolveRef(root, value), [...followedRefs, value])) return true;
      acyclicRefs.add(value);
      return false;
    });
  }
  return hasCycle(root, []);
}
