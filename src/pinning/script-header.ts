// Writes and parses the comments at the top of a pinned script, which record the run that it was pinned from.

import { z } from 'zod';
import { messageOf, UsageError } from '../base/errors.js';
import { toUnicodeEscapes } from '../base/format.js';
import { describeIssues } from '../base/validation.js';

const headerSchema = z.object({
  job: z.string(),
  run: z.string(),
  as_of: z.iso.datetime(),
  input: z.json(),
  /** Maps each tool that the script calls to its contract, which is a hash of its effect and schemas. */
  tools: z.record(z.string(), z.string()),
});
export type ScriptHeader = z.infer<typeof headerSchema>;

// Users' scripts contain this text, and `stripHeader` matches it exactly, so it must not change.
const INTRODUCTION = `# Written by \`durable-ptc pin\`. Review it, edit it if need be, and commit it.
# Keep the next lines: they let a run refuse this script for an input or a date that it was not written for.
`;
const HEADER_LINE = /^# pinned (job|run|as_of|input|tool [^\s:]+): ([^\r\n]*)/gm;

export function formatHeader({ tools, ...fields }: ScriptHeader): string {
  const lines = [
    ...Object.entries(fields).map(([name, value]) => formatHeaderLine(name, value)),
    ...Object.entries(tools).map(([name, contract]) => formatHeaderLine(`tool ${name}`, contract)),
  ];
  return `${INTRODUCTION}${lines.join('\n')}\n`;
}

/** JSON keeps the value on one line. Characters that an editor would hide or reorder are escaped too. */
export function formatHeaderLine(name: string, value: unknown): string {
  return `# pinned ${name}: ${JSON.stringify(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, toUnicodeEscapes)}`;
}

/** Returns undefined for a script that has no header, such as one written by hand. */
export function parseHeader(script: string): ScriptHeader | undefined {
  const lines = [...script.matchAll(HEADER_LINE)];
  if (lines.length === 0) return undefined;
  const tools: Record<string, unknown> = {};
  const fields: Record<string, unknown> = { tools };
  // The lines are read in reverse so that the header wins over a similar comment further down in the code.
  for (const [, name = '', text = ''] of lines.reverse()) {
    try {
      if (name.startsWith('tool ')) tools[name.slice('tool '.length)] = JSON.parse(text);
      else fields[name] = JSON.parse(text);
    } catch (error) {
      throw damagedHeaderError(`${name}: ${messageOf(error)}`);
    }
  }
  const { data, error } = headerSchema.safeParse(fields);
  if (error) throw damagedHeaderError(describeIssues(error));
  return data;
}

export function stripHeader(script: string): string {
  return script.replace(INTRODUCTION, '').replace(HEADER_LINE, '').trimStart();
}

function damagedHeaderError(detail: string): UsageError {
  return new UsageError(
    `The "# pinned" lines of the pinned script are damaged (${detail}). Restore them, or pin again.`,
  );
}
