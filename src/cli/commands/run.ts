import { findJob } from '../../definitions/config.js';
import { newId } from '../../definitions/ids.js';
import type { RunOptions } from '../../definitions/run.js';
import { createRunRequest } from '../../engine/run-request.js';
import { follow } from '../follow.js';
import { jsonArgument } from '../json-argument.js';
import { loadProject } from '../project.js';
import { type GlobalOptions, printNotice } from '../terminal.js';
import { checkOwnWorker, inWorkspace, requireLastingWorker } from '../workspace.js';

type Options = GlobalOptions & RunOptions & { input?: string; detach?: boolean };

export default async function run(options: Options, name: string): Promise<void> {
  const project = await loadProject(options);
  const input = options.input === undefined ? undefined : await jsonArgument('--input', options.input);
  // Checked before any service starts.
  const { id, pinned } = await createRunRequest(project.config, name, input, {
    ...options,
    id: options.id ?? newId(name),
  });
  const jobs = [findJob(project.config, name)];
  await checkOwnWorker(project, pinned === null && !options.detach, jobs);

  await inWorkspace(project, jobs, async (workspace) => {
    if (options.detach) await requireLastingWorker(workspace, '--detach');
    await workspace.client.start(name, input, { ...options, id });
    if (!options.detach) printNotice(`Run ${id}`);
    await follow(workspace, options, id);
  });
}
