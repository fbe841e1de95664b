import { formatCount } from '../../../base/wording.js';
import type { Period } from '../../../client/schedules/firings.js';
import { type FollowOptions, watch } from '../../follow.js';
import { EXIT_STATUS } from '../../render.js';
import { renderList } from '../../render-list.js';
import { interruptSignal, print, printNotice } from '../../terminal.js';
import { toFire } from '../../to-fire.js';
import { type Workspace, withWorker } from '../../workspace.js';

export default function backfill(options: FollowOptions & Period, job: string): Promise<void> {
  return toFire(options, job, async (workspace) => {
    const { client } = workspace;
    const ids = await client.schedules.backfill(job, options);
    printNotice(`The period has ${formatCount(ids.length, 'firing')}`);
    const interrupted = !options.detach && !(await watchAll(workspace, ids));

    const firings = await Promise.all(ids.map((id) => client.find(id)));
    print(options, firings, renderList);
    const statuses = firings.map(({ status }) => EXIT_STATUS[status]);
    process.exitCode = interrupted ? 130 : statuses.includes(1) ? 1 : Math.max(0, ...statuses);
  });
}

/** False if the user stopped the waiting. */
async function watchAll(workspace: Workspace, ids: string[]): Promise<boolean> {
  const signal = interruptSignal();
  try {
    await withWorker(workspace, async () => {
      for (const id of ids)
        printNotice(`${id}: ${(await watch(workspace, await workspace.client.find(id), signal)).status}`);
    });
    return true;
  } catch (error) {
    if (!signal.aborted) throw error;
    printNotice('The firings are not cancelled. The same command follows them again.');
    return false;
  }
}
