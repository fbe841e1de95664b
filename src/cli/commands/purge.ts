import { ageOf, type Purge } from '../../client/purge.js';
import { UsageError } from '../../definitions/errors.js';
import { count } from '../../definitions/wording.js';
import { type GlobalOptions, print } from '../terminal.js';
import { inJournal } from '../workspace.js';

type Options = GlobalOptions & { olderThan?: string; dryRun?: boolean };

export default function purge(options: Options, id?: string): Promise<void> {
  if ((id === undefined) === (options.olderThan === undefined)) {
    throw new UsageError('Give either the id of a run or a batch, or --older-than AGE.');
  }
  const target = id ?? { olderThan: ageOf(options.olderThan ?? '') };
  return inJournal(options, async ({ client }) => print(options, await client.purge(target, options), render));
}

function render({ dryRun, purged, runs, kept }: Purge): string {
  return [
    ...(dryRun ? purged : []),
    ...kept.map(({ id, reason }) => `Kept ${id}. ${reason}`),
    `${dryRun ? 'Would purge' : 'Purged'} ${count(runs, 'run')}.`,
  ].join('\n');
}
