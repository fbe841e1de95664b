import { statSync } from 'node:fs';
import { UsageError } from '../../base/errors.js';
import { formatCount } from '../../base/format.js';
import type { BatchOptions } from '../../definitions/batch.js';
import { findJob } from '../../definitions/config.js';
import { newId } from '../../definitions/ids.js';
import { createBatchRequest } from '../../engine/batch-request.js';
import { type ItemOptions, readItems } from '../../items/index.js';
import { checkOutOption, type FollowOptions, follow } from '../follow.js';
import { withJobWorkspace } from '../job-workspace.js';
import { loadProject } from '../project.js';
import { printNotice } from '../terminal.js';

type Options = FollowOptions & BatchOptions & ItemOptions & { items: string; maxCost?: number };

export default async function batch(options: Options, jobName: string): Promise<void> {
  const project = await loadProject(options);
  const job = findJob(project.config, jobName);
  const { id = newId(jobName), detach } = options;
  const batchOptions = { ...options, id, maxCostUsd: options.maxCost };
  // Everything is validated before any service starts.
  checkOutOption(options);
  const { pinned } = await createBatchRequest(project.config, jobName, [], batchOptions);
  const items = await readItems(options.items, job.input, options);
  if (options.out !== undefined && getFileId(options.out) === getFileId(options.items)) {
    throw new UsageError('--out would overwrite the items. Choose another file.');
  }

  await withJobWorkspace(project, { jobName, needsModel: pinned === null, detach }, async (workspace) => {
    await workspace.client.startBatch(jobName, items, batchOptions);
    if (!detach) printNotice(`Batch ${id}: ${formatCount(items.length, 'item')}`);
    await follow(workspace, options, id);
  });
}

/** The device and inode identify a file even when two paths or links lead to it. */
function getFileId(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}
