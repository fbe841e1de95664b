import { findJob } from '../definitions/config.js';
import { requireSchedule } from '../definitions/schedule.js';
import { endpointsFromEnv } from '../environment.js';
import { requireCredentials } from './credentials.js';
import type { FollowOptions } from './follow.js';
import { loadProject, type Project } from './project.js';
import { requireRunningWorker, type Workspace, withWorkspace } from './workspace.js';

/** Opens the workspace for a command that starts a job, and checks that some worker will be able to run the job. */
export async function withJobWorkspace(
  project: Project,
  { jobName, needsModel, detach }: { jobName: string; needsModel: boolean; detach?: boolean },
  work: (workspace: Workspace) => Promise<void>,
): Promise<void> {
  const jobs = [findJob(project.config, jobName)];
  // With embedded services, a command that waits runs the worker in its own process, so that process needs the key.
  if (needsModel && !detach && !endpointsFromEnv(process.env)) await requireCredentials({ ...project.config, jobs });
  await withWorkspace(project, jobs, async (workspace) => {
    if (detach) await requireRunningWorker(workspace, '--detach');
    await work(workspace);
  });
}

/** Loads the project and opens the workspace for a command that fires a job's schedule manually. */
export async function withScheduledJobWorkspace(
  options: FollowOptions,
  jobName: string,
  work: (workspace: Workspace) => Promise<void>,
): Promise<void> {
  const project = await loadProject(options);
  const pinned = requireSchedule(project.config, jobName).pinned ?? findJob(project.config, jobName).pinned;
  await withJobWorkspace(project, { jobName, needsModel: !pinned, detach: options.detach }, work);
}
