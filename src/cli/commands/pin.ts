import { writeFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../../base/errors.js';
import { joinLines, joinParagraphs } from '../../base/wording.js';
import type { Pin } from '../../definitions/pinning.js';
import { analyzeScript } from '../../pinning/guard.js';
import { quoted } from '../render.js';
import { type GlobalOptions, print } from '../terminal.js';
import { inJournal } from '../workspace.js';

const LONGEST_INPUT = 200;

export default async function pin(options: GlobalOptions & { out: string }, id: string): Promise<void> {
  const { out } = options;
  const { script, ...pinned } = await inJournal(options, ({ client }) => client.pin(id));
  await writeFile(out, script).catch((error) => {
    throw new UsageError(`${out} cannot be written (${messageOf(error)}). Give --out a file in a folder that exists.`);
  });
  print(options, { ...pinned, out }, (value) => renderPin(value, inputOption(script)));
}

/** The first run's input, which is the one that the script is sure to take. */
function inputOption(script: string): string {
  const input = JSON.stringify(analyzeScript(script).origin?.input ?? {});
  if (input === '{}') return '';
  return ` --input ${input.length > LONGEST_INPUT ? '@FILE' : quoted(input)}`;
}

function renderPin({ id, job, out, literals, warnings }: Omit<Pin, 'script'> & { out: string }, input: string): string {
  const byLine = new Map<number, string>();
  for (const { line, value } of literals) byLine.set(line, `${byLine.get(line) ?? ''}  ${JSON.stringify(value)}`);
  const listed = [...byLine].map(([line, values]) => `${String(line).padStart(5)}${values}`);
  return joinParagraphs(
    `Wrote ${out}. Replayed against the journal, it gives the output of run ${id}.`,
    listed.length > 0 &&
      joinLines(
        'These values are written into it, by line. Check that each is right for every run:',
        listed.join('\n'),
      ),
    warnings.map((warning) => `Warning: ${warning}`).join('\n'),
    joinLines(
      `To check an edit: durable-ptc verify ${quoted(id)} --pinned ${quoted(out)}`,
      `To run it:        durable-ptc run ${quoted(job)} --pinned ${quoted(out)}${input}`,
    ),
  );
}
