import { UsageError } from '../base/errors.js';
import { type Client, openClient } from '../client/client.js';
import type { Job } from '../definitions/job.js';
import { endpointsFromEnv } from '../environment.js';
import { type LocatedServices, locateServices } from '../services.js';
import { hasCredentials, KEYLESS, requireCredentials } from './credentials.js';
import { loadProject, type Project } from './project.js';
import { confirm, type GlobalOptions, printNotice } from './terminal.js';

export interface Workspace extends Project, LocatedServices {
  client: Client;
}

/** Opens a project's services and a client for the length of `work`. `jobs` are those that the command may run. */
export async function inWorkspace<Result>(
  project: Project,
  jobs: readonly Job[],
  work: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const located = await locateServices({ project: project.folder, jobs, notify: printNotice, confirm });
  try {
    if (located.embedded) printNotice(`Using the embedded PostgreSQL and Temporal in ${located.embedded.directory}`);
    const client = await openClient(project.config, located.endpoints, { notify: printNotice });
    return await work({ ...project, ...located, client }).finally(() => client.close());
  } finally {
    await located.release();
  }
}

/** The same, for a command about what the journal holds already. */
export async function inJournal<Result>(
  options: GlobalOptions,
  work: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const project = await loadProject(options);
  return inWorkspace(project, project.config.jobs, work);
}

/** With embedded services, a command that waits for work runs a worker meanwhile. */
export async function withWorker<Result>(
  { config, client, endpoints, embedded }: Workspace,
  work: () => Promise<Result>,
): Promise<Result> {
  if (!embedded) return work();
  const keyless = !config.anthropic && !(await hasCredentials(config));
  // It would only take rounds away from a worker that can play them.
  if (keyless && (await client.hasWorker())) return work();
  const own = keyless ? { ...config, anthropic: KEYLESS } : config;
  const { openWorker } = await import('../worker/worker.js');
  const worker = await openWorker(own, endpoints, { logLevel: 'ERROR' });
  const failed = worker.run().then(() => new Promise<never>(() => {}));
  try {
    return await Promise.race([work(), failed]);
  } finally {
    await worker.stop();
  }
}

/** Embedded services stop with their last command, so work that is left running needs a worker that stays. */
export async function requireLastingWorker({ client, embedded }: Workspace, what: string): Promise<void> {
  if (!embedded || (await client.hasWorker())) return;
  throw new UsageError(
    `With embedded services, ${what} needs a running \`durable-ptc dev\` or \`durable-ptc worker\`.`,
  );
}

/** Refuses a command that would run a worker of its own, for a job that needs the API, without a key. */
export async function checkOwnWorker({ config }: Project, needsModel: boolean, jobs = config.jobs): Promise<void> {
  if (needsModel && !endpointsFromEnv(process.env)) await requireCredentials({ ...config, jobs });
}
