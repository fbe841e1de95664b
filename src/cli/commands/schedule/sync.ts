import type { Synced } from '../../../client/schedules/sync.js';
import { type GlobalOptions, print } from '../../terminal.js';
import { inJournal, requireLastingWorker } from '../../workspace.js';

export default function sync(options: GlobalOptions): Promise<void> {
  return inJournal(options, async (workspace) => {
    await requireLastingWorker(workspace, 'a schedule');
    print(options, await workspace.client.schedules.sync(), render);
  });
}

function render(synced: Synced): string {
  const lines = Object.entries(synced).flatMap(([change, jobs]) => jobs.map((job) => `${job}: ${change}`));
  return lines.join('\n') || 'No job has a schedule.';
}
