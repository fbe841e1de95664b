import { writeFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../../base/errors.js';
import { type GlobalOptions, print, printNotice } from '../terminal.js';
import { withProjectWorkspace } from '../workspace.js';

type Options = GlobalOptions & { out?: string; against?: string };

export default function report(options: Options, id: string): Promise<void> {
  const { out, json } = options;
  if (!out && !json) throw new UsageError('Give --out FILE for the page, or --json for the evidence as data.');
  return withProjectWorkspace(options, async ({ client }) => {
    if (out) {
      await writeFile(out, await client.reportPage(id, options)).catch((error) => {
        throw new UsageError(`The report cannot be written (${messageOf(error)}). Give another --out.`);
      });
      printNotice(`Wrote ${out}`);
    }
    if (json) print(options, await client.report(id, options), String);
  });
}
