import { formatCount } from '../../../base/format.js';
import type { Period } from '../../../client/schedules/firings.js';
import { EXIT_STATUS } from '../../exit-status.js';
import { type FollowOptions, waitWithProgress } from '../../follow.js';
import { withScheduledJobWorkspace } from '../../job-workspace.js';
import { renderList } from '../../render-list.js';
import { createInterruptSignal, print, printNotice, reportInterrupt } from '../../terminal.js';
import { type Workspace, withInProcessWorker } from '../../workspace.js';

export default function backfill(options: FollowOptions & Period, jobName: string): Promise<void> {
  return withScheduledJobWorkspace(options, jobName, async (workspace) => {
    const { client } = workspace;
    const ids = await client.schedules.backfill(jobName, options);
    printNotice(`The period has ${formatCount(ids.length, 'firing')}`);
    if (!options.detach) await waitForFirings(workspace, ids);

    const firings = await Promise.all(ids.map((id) => client.find(id)));
    print(options, firings, renderList);
    const statuses = firings.map(({ status }) => EXIT_STATUS[status]);
    // An interrupt has already set the exit status. Otherwise a failed firing outranks an incomplete one.
    process.exitCode ||= statuses.includes(EXIT_STATUS.failed) ? EXIT_STATUS.failed : Math.max(0, ...statuses);
  });
}

async function waitForFirings(workspace: Workspace, ids: string[]): Promise<void> {
  const { client } = workspace;
  const signal = createInterruptSignal();
  const interruptNotice = 'The firings are not cancelled. Run the same command to follow them again.';
  await withInProcessWorker(workspace, async () => {
    for (const id of ids) {
      const { status } = await waitWithProgress(client, await client.find(id), signal);
      printNotice(`${id}: ${status}`);
    }
  }).catch((error) => reportInterrupt(error, signal, interruptNotice));
}
