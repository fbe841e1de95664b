import { newId } from '../../definitions/ids.js';
import type { RunOptions } from '../../definitions/run.js';
import { createRunRequest } from '../../engine/run-request.js';
import { type FollowOptions, follow } from '../follow.js';
import { withJobWorkspace } from '../job-workspace.js';
import { readJsonOption } from '../json-option.js';
import { loadProject } from '../project.js';
import { printNotice } from '../terminal.js';

type Options = FollowOptions & RunOptions & { input?: string };

export default async function run(options: Options, jobName: string): Promise<void> {
  const project = await loadProject(options);
  const input = await readJsonOption('--input', options.input);
  const { id = newId(jobName), detach } = options;
  // Creating the request validates it before any service starts.
  const { pinned } = await createRunRequest(project.config, jobName, input, { ...options, id });

  await withJobWorkspace(project, { jobName, needsModel: pinned === null, detach }, async (workspace) => {
    await workspace.client.start(jobName, input, { ...options, id });
    if (!detach) printNotice(`Run ${id}`);
    await follow(workspace, options, id);
  });
}
