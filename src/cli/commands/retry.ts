import { follow, printRun } from '../follow.js';
import type { GlobalOptions } from '../terminal.js';
import { inJournal, requireLastingWorker } from '../workspace.js';

export default function retry(options: GlobalOptions & { detach?: boolean }, id: string): Promise<void> {
  return inJournal(options, async (workspace) => {
    if (options.detach) await requireLastingWorker(workspace, '--detach');
    await workspace.client.retry(id);
    return options.detach ? printRun(options, await workspace.client.status(id)) : follow(workspace, options, id);
  });
}
