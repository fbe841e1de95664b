// The comments at the top of a pinned script that say where it came from.

import { z } from 'zod';
import { messageOf, UsageError } from '../base/errors.js';
import { describeIssues } from '../base/validation.js';

const Origin = z.object({
  job: z.string(),
  run: z.string(),
  as_of: z.iso.datetime(),
  input: z.json(),
  /** The contracts of the tools that the script calls. */
  tools: z.record(z.string(), z.string()),
});
export type Origin = z.infer<typeof Origin>;

const INTRODUCTION = `# Written by \`durable-ptc pin\`. Review it, edit it if need be, and commit it.
# Keep the next lines: they let a run refuse this script for an input or a date that it was not written for.
`;
const FIELD = /^# pinned (job|run|as_of|input|tool [^\s:]+): ([^\r\n]*)/gm;

export function headerOf({ tools, ...fields }: Origin): string {
  const lines = [
    ...Object.entries(fields).map(([name, value]) => fieldLine(name, value)),
    ...Object.entries(tools).map(([name, contract]) => fieldLine(`tool ${name}`, contract)),
  ];
  return `${INTRODUCTION}${lines.join('\n')}\n`;
}

/** JSON cannot end the comment. What a reviewer's editor would hide or reorder is escaped too. */
export function fieldLine(name: string, value: unknown): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = JSON.stringify(value).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (each) => each.split('').map(escaped).join(''));
  return `# pinned ${name}: ${text}`;
}

/** Undefined for a script that was written by hand. */
export function readHeader(script: string): Origin | undefined {
  const lines = [...script.matchAll(FIELD)];
  if (lines.length === 0) return undefined;
  const tools: Record<string, unknown> = {};
  const fields: Record<string, unknown> = { tools };
  // Backwards, so that a line in the code cannot overrule the header's.
  for (const [, name = '', text = ''] of lines.reverse()) {
    try {
      if (name.startsWith('tool ')) tools[name.slice('tool '.length)] = JSON.parse(text);
      else fields[name] = JSON.parse(text);
    } catch (error) {
      throw damaged(`${name}: ${messageOf(error)}`);
    }
  }
  const { data, error } = Origin.safeParse(fields);
  if (error) throw damaged(describeIssues(error));
  return data;
}

export function withoutHeader(script: string): string {
  return script.replace(INTRODUCTION, '').replace(FIELD, '').trimStart();
}

function damaged(how: string): UsageError {
  return new UsageError(`The "# pinned" lines of the pinned script are damaged (${how}). Restore them, or pin again.`);
}
