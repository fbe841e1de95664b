import querystring from 'node:querystring';
import { type SchemaDraft, Validator } from '@cfworker/json-schema';
import { z } from 'zod';
import { messageOf } from '../base/errors.js';

type Json = Record<string, unknown>;

const DRAFTS: Record<string, SchemaDraft> = { 'draft-04': '4', 'draft-06': '7', 'draft-07': '7', '2019-09': '2019-09' };

/**
 * A zod schema that checks by a JSON Schema, and is described as exactly that schema. A conversion to zod's own types
 * would drop the keywords that zod lacks, and fill in defaults that are the tool's to choose.
 */
export function foreignSchema(schema: Json): z.ZodType<Json, unknown> {
  const draft = Object.entries(DRAFTS).find(([name]) => String(schema.$schema).includes(name))?.[1];
  const validator = new Validator(structuredClone(schema), draft ?? '2020-12');
  const checked = describedAs(schema).superRefine((value, context) => {
    try {
      for (const { instanceLocation, error } of validator.validate(value).errors) {
        context.addIssue({ code: 'custom', path: instanceLocation.split('/').slice(1), message: error });
      }
    } catch (error) {
      context.addIssue(`The tool's schema cannot be applied: ${messageOf(error)}`);
    }
  });
  // A tool's schema has the type "object", which the check enforces.
  return checked as z.ZodType<Json, unknown>;
}

/** A zod schema that accepts anything, and is described as exactly `schema`. */
export function describedAs(schema: Json): z.ZodUnknown {
  // To zod, `id` would name a definition.
  const { id: _, ...keywords } = schema;
  return z.unknown().meta(keywords);
}

/** A step of a JSON Pointer in a URI's fragment, as the key that it names. */
function unescaped(step: string): string {
  return querystring.unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
}

/** Whether a `$ref` leads back to itself, which the API refuses in a tool that code can call. */
export function refersToItself(root: Json): boolean {
  const cleared = new Set<string>();
  const target = (ref: string) =>
    ref
      .split('/')
      .slice(1)
      .map(unescaped)
      .reduce<unknown>((node, key) => Object(node)[key], root);

  function loops(node: unknown, trail: string[]): boolean {
    if (typeof node !== 'object' || node === null) return false;
    return Object.entries(node).some(([key, value]) => {
      if (key !== '$ref' || typeof value !== 'string') return loops(value, trail);
      if (cleared.has(value)) return false;
      if (trail.includes(value) || loops(target(value), [...trail, value])) return true;
      cleared.add(value);
      return false;
    });
  }
  return loops(root, []);
}
