import { z } from 'zod';
import { UsageError } from './errors.js';

export const functionField = z.custom((value) => typeof value === 'function', 'expected a function');
export const schemaField = z.custom((value) => value instanceof Object && '_zod' in value, 'expected a zod 4 schema');
export const durationField = z.union([z.number(), z.string()]);

const MAX_ISSUES = 5;

/** Returns one line with the path and the message of each of the first few issues. */
export function describeIssues({ issues }: z.ZodError): string {
  const lines = issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  if (issues.length > MAX_ISSUES) lines.push(`and ${issues.length - MAX_ISSUES} more`);
  return lines.join('; ');
}

/** Config files are often plain JavaScript, or run without type checking, so their fields are validated at run time. */
export function validateFields(label: string, schema: z.ZodType, definition: unknown): void {
  const { error } = schema.safeParse(definition);
  if (error) throw new UsageError(`${label} is not valid. ${describeIssues(error)}`);
}

export function findDuplicate(names: readonly string[]): string | undefined {
  return names.find((name, index) => names.indexOf(name) !== index);
}
