import { type FollowOptions, follow } from '../../follow.js';
import { withScheduledJobWorkspace } from '../../job-workspace.js';
import { printNotice } from '../../terminal.js';

export default function trigger(options: FollowOptions & { dryRun?: boolean }, jobName: string): Promise<void> {
  return withScheduledJobWorkspace(options, jobName, async (workspace) => {
    const id = await workspace.client.schedules.trigger(jobName, options);
    if (!options.detach) printNotice(`Started ${id}`);
    await follow(workspace, options, id);
  });
}
