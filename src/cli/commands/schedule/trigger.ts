import { type FollowOptions, follow } from '../../follow.js';
import { printNotice } from '../../terminal.js';
import { toFire } from '../../to-fire.js';

export default function trigger(options: FollowOptions & { dryRun?: boolean }, job: string): Promise<void> {
  return toFire(options, job, async (workspace) => {
    const id = await workspace.client.schedules.trigger(job, options);
    if (!options.detach) printNotice(`Started ${id}`);
    await follow(workspace, options, id);
  });
}
