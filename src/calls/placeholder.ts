// Generates a value that matches a JSON Schema. The value has every field and one item in each list, and avoids null
// where the schema allows, so that a script can read any part of it. openapi-sampler and json-schema-faker are not
// used, because both return invalid values for some of zod's patterns, unions and recursive schemas.

import type { z } from 'zod';
import { isRecord } from '../base/json.js';
import { resolveRef } from '../base/json-pointer.js';
import { createMatchingText } from './match-pattern.js';

type Schema = z.core.JSONSchema.BaseSchema;
type Create = (schema: Schema | boolean) => unknown;

/** Returns undefined if the schema allows no value, or refers back to one of `refs`, which are being expanded. */
export function createPlaceholder(schema: Schema | boolean, root = schema, refs: string[] = []): unknown {
  if (typeof schema === 'boolean') return schema ? {} : undefined;
  const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
  if ($ref !== undefined) {
    const target = refs.includes($ref) ? false : (resolveRef(root, $ref) as Schema | undefined);
    return createPlaceholder(target ?? true, root, [...refs, $ref]);
  }
  const create = (inner: Schema | boolean) => createPlaceholder(inner, root, refs);
  if ('const' in schema) return schema.const;
  if (schema.enum) return firstPreferringNonNull(schema.enum);
  if (allOf) return merge([create(rest), ...allOf.map(create)]);
  const alternatives = anyOf ?? oneOf ?? (Array.isArray(rest.type) && rest.type.map((type) => ({ type })));
  if (alternatives) {
    const values = alternatives.map((each) => create({ ...rest, ...each }));
    return merge([create({ properties: rest.properties }), firstPreferringNonNull(values)]);
  }
  switch (schema.type) {
    case 'null':
      return null;
    case 'boolean':
      return true;
    case 'integer':
    case 'number':
      return createNumber(schema);
    case 'string':
      return createString(schema);
    case 'array':
      return createArray(schema, create);
    default:
      return createObject(schema, create);
  }
}

function firstPreferringNonNull(values: unknown[]): unknown {
  return values.find((value) => value != null) ?? values.find((value) => value === null);
}

/** Combines the values for several schemas that all apply. */
function merge(values: unknown[]): unknown {
  if (values.includes(undefined)) return undefined;
  const other = values.findIndex((value) => !isRecord(value));
  return other === -1 ? Object.assign({}, ...values) : values[other];
}

function createObject({ properties = {}, required = [], additionalProperties }: Schema, create: Create) {
  const fields = [...new Set([...Object.keys(properties), ...required])];
  const entries = fields.map((field) => [field, create(properties[field] ?? additionalProperties ?? true)] as const);
  if (entries.some(([field, value]) => value === undefined && required.includes(field))) return undefined;
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function createArray({ prefixItems, items = !prefixItems, minItems = 0, maxItems = 1 }: Schema, create: Create) {
  // Before draft 2020-12, a tuple's schemas were in `items`.
  const tuple = prefixItems ?? (Array.isArray(items) ? items : undefined);
  const values = tuple?.map(create) ?? Array(Math.max(minItems, Math.min(1, maxItems))).fill(create(items as Schema));
  if (!values.includes(undefined)) return values;
  return tuple || minItems > 0 ? undefined : [];
}

/** Prefers 1, because a script can divide by it, and it is a plausible id or amount. */
function createNumber(schema: Schema): number {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum, multipleOf: step = 1 } = schema;
  const above = typeof exclusiveMinimum === 'number' ? exclusiveMinimum : -Infinity;
  const below = typeof exclusiveMaximum === 'number' ? exclusiveMaximum : Infinity;
  const [low, high] = [Math.max(minimum, above), Math.min(maximum, below)];
  const nearest = Math.ceil(Math.min(Math.max(1, low), high) / step);
  const multiples = [nearest, nearest + 1, nearest - 1].map((count) => count * step);
  return multiples.find((each) => each >= low && each <= high && each > above && each < below) ?? (low + high) / 2;
}

const TEXT_BY_FORMAT: Record<string, string> = {
  date: '2000-01-01',
  'date-time': '2000-01-01T00:00:00Z',
  time: '00:00:00Z',
  duration: 'P1D',
  email: 'dry-run@example.com',
  hostname: 'example.com',
  uri: 'https://example.com/',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uuid: '00000000-0000-4000-8000-000000000000',
};

function createString({ format = '', pattern, minLength = 0, maxLength }: Schema): string {
  const text = TEXT_BY_FORMAT[format] ?? 'dry-run'.padEnd(minLength, 'x').slice(0, maxLength);
  if (pattern === undefined || new RegExp(pattern).test(text)) return text;
  return createMatchingText(pattern, Math.max(0, minLength - createMatchingText(pattern).length));
}
