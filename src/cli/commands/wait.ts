import { type FollowOptions, follow } from '../follow.js';
import { inJournal } from '../workspace.js';

export default function wait(options: FollowOptions, id: string): Promise<void> {
  return inJournal(options, (workspace) => follow(workspace, options, id));
}
