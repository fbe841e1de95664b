import { UsageError } from '../../base/errors.js';
import { formatCount } from '../../base/format.js';
import { type Purge, parseAge } from '../../client/purge.js';
import { type GlobalOptions, print } from '../terminal.js';
import { withProjectWorkspace } from '../workspace.js';

type Options = GlobalOptions & { olderThan?: string; dryRun?: boolean };

export default function purge(options: Options, id?: string): Promise<void> {
  if ((id === undefined) === (options.olderThan === undefined)) {
    throw new UsageError('Give either the id of a run or a batch, or --older-than AGE.');
  }
  const target = id ?? { olderThan: parseAge(options.olderThan ?? '') };
  return withProjectWorkspace(options, async ({ client }) => {
    print(options, await client.purge(target, options), renderPurge);
  });
}

function renderPurge({ dryRun, purged, runs, kept }: Purge): string {
  return [
    ...(dryRun ? purged : []),
    ...kept.map(({ id, reason }) => `Kept ${id}. ${reason}`),
    `${dryRun ? 'Would purge' : 'Purged'} ${formatCount(runs, 'run')}.`,
  ].join('\n');
}
