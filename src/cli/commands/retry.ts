import { checkOut, type FollowOptions, follow } from '../follow.js';
import { inJournal, requireLastingWorker } from '../workspace.js';

type Options = FollowOptions & { maxCost?: number; concurrency?: number };

export default function retry(options: Options, id: string): Promise<void> {
  return inJournal(options, async (workspace) => {
    const { client } = workspace;
    checkOut(options, await client.find(id));
    if (options.detach) await requireLastingWorker(workspace, '--detach');
    await client.retry(id, { maxCostUsd: options.maxCost, concurrency: options.concurrency });
    await follow(workspace, options, id);
  });
}
