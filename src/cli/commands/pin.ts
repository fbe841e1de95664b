import { writeFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../../base/errors.js';
import { joinLines, joinParagraphs } from '../../base/format.js';
import type { Pin } from '../../definitions/pinning.js';
import { parseHeader } from '../../pinning/script-header.js';
import { shellQuote } from '../render-text.js';
import { type GlobalOptions, print } from '../terminal.js';
import { withProjectWorkspace } from '../workspace.js';

const MAX_INLINE_INPUT_LENGTH = 200;

export default async function pin(options: GlobalOptions & { out: string }, id: string): Promise<void> {
  const { out } = options;
  const { script, ...pinned } = await withProjectWorkspace(options, ({ client }) => client.pin(id));
  await writeFile(out, script).catch((error) => {
    throw new UsageError(`${out} cannot be written (${messageOf(error)}). Give --out a file in a folder that exists.`);
  });
  print(options, { ...pinned, out }, () => renderPin({ ...pinned, script }, out));
}

/** Suggests the original run's input, because that is the one input that the script is sure to accept. */
function renderInputFlag(script: string): string {
  const input = JSON.stringify(parseHeader(script)?.input ?? {});
  if (input === '{}') return '';
  return ` --input ${input.length > MAX_INLINE_INPUT_LENGTH ? '@FILE' : shellQuote(input)}`;
}

function renderPin({ id, job, script, literals, warnings }: Pin, out: string): string {
  const byLine = new Map<number, string>();
  for (const { line, value } of literals) byLine.set(line, `${byLine.get(line) ?? ''}  ${JSON.stringify(value)}`);
  const literalLines = [...byLine].map(([line, values]) => `${String(line).padStart(5)}${values}`);
  const heading = 'These values are hard-coded in the script, by line. Check that each is right for every run:';
  return joinParagraphs(
    `Wrote ${out}. Replayed against the journal, it reproduces the output of run ${id}.`,
    literalLines.length > 0 && joinLines(heading, literalLines.join('\n')),
    warnings.map((warning) => `Warning: ${warning}`).join('\n'),
    joinLines(
      `To check an edit: durable-ptc verify ${shellQuote(id)} --pinned ${shellQuote(out)}`,
      `To run it:        durable-ptc run ${shellQuote(job)} --pinned ${shellQuote(out)}${renderInputFlag(script)}`,
    ),
  );
}
