import type { Synced } from '../../../client/schedules/sync.js';
import { type GlobalOptions, print } from '../../terminal.js';
import { requireRunningWorker, withProjectWorkspace } from '../../workspace.js';

export default function sync(options: GlobalOptions): Promise<void> {
  return withProjectWorkspace(options, async (workspace) => {
    await requireRunningWorker(workspace, 'a schedule');
    print(options, await workspace.client.schedules.sync(), renderChanges);
  });
}

function renderChanges(synced: Synced): string {
  const lines = Object.entries(synced).flatMap(([change, jobs]) => jobs.map((job) => `${job}: ${change}`));
  return lines.join('\n') || 'No job has a schedule.';
}
