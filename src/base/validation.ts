import { z } from 'zod';
import { UsageError } from './errors.js';

// Config files are often plain JavaScript, or run unchecked, so their shapes are checked again when they load.

export const functionField = z.custom((value) => typeof value === 'function', 'expected a function');
export const schemaField = z.custom((value) => value instanceof Object && '_zod' in value, 'expected a zod 4 schema');
export const durationField = z.union([z.number(), z.string()]);

const MOST_ISSUES = 5;

/** One line that gives the place and the cause of a schema's first few complaints. */
export function describeIssues({ issues }: z.ZodError): string {
  const lines = issues
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  if (issues.length > MOST_ISSUES) lines.push(`and ${issues.length - MOST_ISSUES} more`);
  return lines.join('; ');
}

export function validateFields(what: string, fields: z.ZodType, definition: unknown): void {
  const { error } = fields.safeParse(definition);
  if (error) throw new UsageError(`${what} is not valid. ${describeIssues(error)}`);
}

export function firstDuplicate(names: readonly string[]): string | undefined {
  return names.find((name, index) => names.indexOf(name) !== index);
}
