import { hasEnded } from '../../definitions/run.js';
import { follow, printRun } from '../follow.js';
import type { GlobalOptions } from '../terminal.js';
import { inJournal } from '../workspace.js';

export default function wait(options: GlobalOptions, id: string): Promise<void> {
  return inJournal(options, async (workspace) => {
    const run = await workspace.client.status(id);
    return hasEnded(run.status) ? printRun(options, run) : follow(workspace, options, id);
  });
}
