import { findJob } from '../definitions/config.js';
import { scheduleOf } from '../definitions/schedule.js';
import type { FollowOptions } from './follow.js';
import { loadProject } from './project.js';
import { checkOwnWorker, inWorkspace, requireLastingWorker, type Workspace } from './workspace.js';

/** Opens the workspace for a command that fires a job's schedule by hand. */
export async function toFire(
  options: FollowOptions,
  name: string,
  work: (workspace: Workspace) => Promise<void>,
): Promise<void> {
  const project = await loadProject(options);
  const job = findJob(project.config, name);
  const pinned = scheduleOf(project.config, name).pinned ?? job.pinned;
  await checkOwnWorker(project, !pinned && !options.detach, [job]);
  await inWorkspace(project, [job], async (workspace) => {
    if (options.detach) await requireLastingWorker(workspace, '--detach');
    await work(workspace);
  });
}
