import { UsageError } from '../base/errors.js';
import { type Client, openClient } from '../client/client.js';
import type { Job } from '../definitions/job.js';
import { type LocatedServices, locateServices } from '../services.js';
import { CLIENT_WITHOUT_KEY, hasCredentials } from './credentials.js';
import { loadProject, type Project } from './project.js';
import { confirm, type GlobalOptions, printNotice } from './terminal.js';

/** A loaded project together with its services and a connected client. */
export interface Workspace extends Project, LocatedServices {
  client: Client;
}

/** Opens a project's services and a client, runs `work`, and closes them. `jobs` are those that the command may run. */
export async function withWorkspace<Result>(
  project: Project,
  jobs: readonly Job[],
  work: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const services = await locateServices({ project: project.folder, jobs, notify: printNotice, confirm });
  try {
    if (services.embedded) printNotice(`Using the embedded PostgreSQL and Temporal in ${services.embedded.directory}`);
    const client = await openClient(project.config, services.endpoints, { notify: printNotice });
    return await work({ ...project, ...services, client }).finally(() => client.close());
  } finally {
    await services.release();
  }
}

/** Loads the project and opens its workspace, for a command that is not about one particular job. */
export async function withProjectWorkspace<Result>(
  options: GlobalOptions,
  work: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const project = await loadProject(options);
  return withWorkspace(project, project.config.jobs, work);
}

/** Runs `work`. With embedded services, a worker runs in this process until `work` ends. */
export async function withInProcessWorker<Result>(workspace: Workspace, work: () => Promise<Result>): Promise<Result> {
  const { config, client, endpoints, embedded } = workspace;
  if (!embedded) return work();
  const lacksKey = !config.anthropic && !(await hasCredentials(config));
  // A worker without a key would only take rounds away from a worker that can run them.
  if (lacksKey && (await client.hasWorker())) return work();
  const workerConfig = lacksKey ? { ...config, anthropic: CLIENT_WITHOUT_KEY } : config;
  const { openWorker } = await import('../worker/worker.js');
  const worker = await openWorker(workerConfig, endpoints, { logLevel: 'ERROR' });
  const workerFailure = worker.run().then(() => new Promise<never>(() => {}));
  try {
    return await Promise.race([work(), workerFailure]);
  } finally {
    await worker.stop();
  }
}

/** Embedded services stop when their last command exits, so work that outlives this command needs another worker. */
export async function requireRunningWorker({ client, embedded }: Workspace, feature: string): Promise<void> {
  if (!embedded || (await client.hasWorker())) return;
  throw new UsageError(
    `With embedded services, ${feature} needs a running \`durable-ptc dev\` or \`durable-ptc worker\`.`,
  );
}
