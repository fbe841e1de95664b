import { type FollowOptions, follow } from '../follow.js';
import { withProjectWorkspace } from '../workspace.js';

export default function wait(options: FollowOptions, id: string): Promise<void> {
  return withProjectWorkspace(options, (workspace) => follow(workspace, options, id));
}
