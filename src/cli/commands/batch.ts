import { statSync } from 'node:fs';
import { UsageError } from '../../base/errors.js';
import { formatCount } from '../../base/wording.js';
import type { BatchOptions } from '../../definitions/batch.js';
import { findJob } from '../../definitions/config.js';
import { newId } from '../../definitions/ids.js';
import { createBatchRequest } from '../../engine/batch-request.js';
import { type ItemOptions, readItems } from '../../items/index.js';
import { checkOut, type FollowOptions, follow } from '../follow.js';
import { loadProject } from '../project.js';
import { printNotice } from '../terminal.js';
import { checkOwnWorker, inWorkspace, requireLastingWorker } from '../workspace.js';

type Options = FollowOptions & BatchOptions & ItemOptions & { items: string; maxCost?: number };

export default async function batch(options: Options, name: string): Promise<void> {
  const project = await loadProject(options);
  const job = findJob(project.config, name);
  const how = { ...options, id: options.id ?? newId(name), maxCostUsd: options.maxCost };
  // All is checked before any service starts.
  checkOut(options);
  const { pinned } = await createBatchRequest(project.config, name, [], how);
  const items = await readItems(options.items, job.input, options);
  if (options.out !== undefined && identityOf(options.out) === identityOf(options.items)) {
    throw new UsageError('--out would overwrite the items. Give it another file.');
  }
  await checkOwnWorker(project, pinned === null && !options.detach, [job]);

  await inWorkspace(project, [job], async (workspace) => {
    if (options.detach) await requireLastingWorker(workspace, '--detach');
    await workspace.client.startBatch(name, items, how);
    if (!options.detach) printNotice(`Batch ${how.id}: ${formatCount(items.length, 'item')}`);
    await follow(workspace, options, how.id);
  });
}

function identityOf(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}
