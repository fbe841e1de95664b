import { checkOutOption, type FollowOptions, follow } from '../follow.js';
import { requireRunningWorker, withProjectWorkspace } from '../workspace.js';

type Options = FollowOptions & { maxCost?: number; concurrency?: number };

export default function retry(options: Options, id: string): Promise<void> {
  return withProjectWorkspace(options, async (workspace) => {
    const { client } = workspace;
    checkOutOption(options, await client.find(id));
    if (options.detach) await requireRunningWorker(workspace, '--detach');
    await client.retry(id, { maxCostUsd: options.maxCost, concurrency: options.concurrency });
    await follow(workspace, options, id);
  });
}
