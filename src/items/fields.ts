import { z } from 'zod';

type Schema = z.core.$ZodType;

type FieldKind =
  'text' | 'number' | 'integer' | 'bigint' | 'boolean' | 'choice' | 'date' | 'datetime' | 'json' | 'union';

/** One property of a job's input. Its `kind` decides how a cell is parsed. */
export interface Field {
  name: string;
  kind: FieldKind;
  optional: boolean;
  nullable: boolean;
  /** The field's possible types, without wrappers such as `optional`, `default` and `union`. */
  types: Schema[];
}

export interface InputShape {
  fields: Field[];
  /** Returns the field that a column heading or a JSON key refers to. */
  findField(name: string): Field | undefined;
  keepsUnknownKeys: boolean;
}

/** Lists the fields of an object schema or a union of objects. Any other schema has no fields and keeps all keys. */
export function getInputShape(schema: Schema | undefined): InputShape {
  const objects = (schema ? unwrapTypes(schema) : []).map(defOf).filter((def) => def.type === 'object');
  const names = new Set(objects.flatMap(({ shape }) => Object.keys(shape)));
  const fields = [...names].map((name) => {
    const schemas = objects.flatMap(({ shape }) => shape[name] ?? []);
    const allTypes = schemas.flatMap(unwrapTypes);
    const types = allTypes.filter((type) => !['null', 'undefined'].includes(defOf(type).type));
    const nullable = allTypes.some((type) => defOf(type).type === 'null');
    const optional = schemas.length < objects.length || schemas.some(({ _zod }) => _zod.optin !== undefined);
    return { name, kind: classifyField(types), optional, nullable, types };
  });
  const hasCatchall = objects.some(({ catchall }) => catchall && defOf(catchall).type !== 'never');
  const findField = createLenientLookup(fields, ({ name }) => name, normalizeName);
  return { fields, findField, keepsUnknownKeys: hasCatchall || objects.length === 0 };
}

/** Returns the same text for "Transaction Number", "transaction_number" and "transactionNumber". */
function normalizeName(name: string): string {
  const lower = name.normalize('NFKC').toLowerCase();
  return lower.replace(/[^\p{L}\p{M}\p{N}]/gu, '') || lower;
}

/** Looks a value up by its exact name, or else by its normalized name if that name is unique. */
export function createLenientLookup<T>(values: T[], nameOf: (value: T) => string, normalize: (name: string) => string) {
  const byName = new Map(values.map((value) => [nameOf(value), value]));
  const byNormalizedName = new Map<string, T | undefined>();
  for (const value of values) {
    const key = normalize(nameOf(value));
    byNormalizedName.set(key, byNormalizedName.has(key) ? undefined : value);
  }
  return (name: string): T | undefined => byName.get(name) ?? byNormalizedName.get(normalize(name));
}

function defOf(schema: Schema) {
  return (schema as z.core.$ZodTypes)._zod.def;
}

function unwrapTypes(schema: Schema): Schema[] {
  const def = defOf(schema);
  if (def.type === 'nullable') return [...unwrapTypes(def.innerType), z.null()];
  if (def.type === 'union') return def.options.flatMap(unwrapTypes);
  if (def.type === 'pipe') return unwrapTypes(def.in);
  if (def.type === 'lazy') return unwrapTypes(def.getter());
  return 'innerType' in def ? unwrapTypes(def.innerType) : [schema];
}

function classifyField(types: Schema[]): FieldKind {
  const kinds = new Set(types.map(classifyType));
  if (kinds.has('text')) return 'text';
  const [kind = 'text'] = kinds;
  return kinds.size > 1 ? 'union' : kind;
}

export function classifyType(schema: Schema): FieldKind {
  const def = defOf(schema);
  const format = 'format' in def ? def.format : (schema as Partial<z.ZodString>).format;
  switch (def.type) {
    case 'string':
      return format === 'date' || format === 'datetime' ? format : 'text';
    case 'number':
      return String(format).includes('int') ? 'integer' : 'number';
    case 'bigint':
    case 'boolean':
      return def.type;
    case 'date':
      return 'datetime';
    case 'enum':
    case 'literal':
      return 'choice';
    case 'array':
    case 'tuple':
    case 'object':
    case 'record':
      return 'json';
    default:
      return 'text';
  }
}
