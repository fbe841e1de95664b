import { z } from 'zod';

type Schema = z.core.$ZodType;

export type Kind =
  'text' | 'number' | 'integer' | 'bigint' | 'boolean' | 'choice' | 'date' | 'datetime' | 'json' | 'mixed';

/** One property of a job's input, and how a cell becomes it. */
export interface Field {
  name: string;
  kind: Kind;
  optional: boolean;
  nullable: boolean;
  /** The types that it may have, with `optional`, `default`, unions and the like taken off. */
  types: Schema[];
}

export interface Shape {
  fields: Field[];
  /** Whether the schema keeps properties that it does not name. */
  open: boolean;
}

/** The fields of an object schema, or of a union of them. Any other schema is open and has none. */
export function shapeOf(schema: Schema | undefined): Shape {
  const objects = (schema ? typesOf(schema) : []).map(defOf).filter((def) => def.type === 'object');
  const names = new Set(objects.flatMap(({ shape }) => Object.keys(shape)));
  const fields = [...names].map((name) => {
    const schemas = objects.flatMap(({ shape }) => shape[name] ?? []);
    const all = schemas.flatMap(typesOf);
    const types = all.filter((type) => !['null', 'undefined'].includes(defOf(type).type));
    const optional = schemas.length < objects.length || schemas.some(({ _zod }) => _zod.optin !== undefined);
    return { name, kind: commonKind(types), optional, nullable: all.some(isNull), types };
  });
  const open = objects.some(({ catchall }) => catchall && defOf(catchall).type !== 'never');
  return { fields, open: open || objects.length === 0 };
}

/** The same for "Transaction Number", "transaction_number" and "transactionNumber". */
function keyOf(name: string): string {
  const lower = name.normalize('NFKC').toLowerCase();
  return lower.replace(/[^\p{L}\p{M}\p{N}]/gu, '') || lower;
}

/** Finds the field that a column or key names. Two fields that differ in case alone need their exact names. */
export function fieldFinder(fields: Field[]): (name: string) => Field | undefined {
  const byName = new Map(fields.map((field) => [field.name, field]));
  const byKey = new Map<string, Field | undefined>();
  for (const field of fields) byKey.set(keyOf(field.name), byKey.has(keyOf(field.name)) ? undefined : field);
  return (name) => byName.get(name) ?? byKey.get(keyOf(name));
}

function defOf(schema: Schema) {
  return (schema as z.core.$ZodTypes)._zod.def;
}

function isNull(schema: Schema): boolean {
  return defOf(schema).type === 'null';
}

function typesOf(schema: Schema): Schema[] {
  const def = defOf(schema);
  if (def.type === 'nullable') return [...typesOf(def.innerType), z.null()];
  if (def.type === 'union') return def.options.flatMap(typesOf);
  if (def.type === 'pipe') return typesOf(def.in);
  if (def.type === 'lazy') return typesOf(def.getter());
  return 'innerType' in def ? typesOf(def.innerType) : [schema];
}

function commonKind(types: Schema[]): Kind {
  const kinds = new Set(types.map(kindOf));
  if (kinds.has('text')) return 'text';
  const [kind = 'text'] = kinds;
  return kinds.size > 1 ? 'mixed' : kind;
}

export function kindOf(schema: Schema): Kind {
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
