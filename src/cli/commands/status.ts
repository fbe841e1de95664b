import { UsageError } from '../../base/errors.js';
import { type FollowOptions, follow } from '../follow.js';
import { renderList } from '../render-list.js';
import { print } from '../terminal.js';
import { withProjectWorkspace } from '../workspace.js';

export default function status(options: FollowOptions, id?: string): Promise<void> {
  return withProjectWorkspace(options, async (workspace) => {
    if (id !== undefined) return follow(workspace, { ...options, detach: true }, id);
    if (options.out !== undefined) throw new UsageError('--out needs the id of a batch.');
    const { client } = workspace;
    print(options, [...(await client.listBatches()), ...(await client.list())], renderList);
  });
}
