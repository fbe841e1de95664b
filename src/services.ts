import { join } from 'node:path';
import { UsageError } from './base/errors.js';
import type { Endpoints } from './definitions/endpoints.js';
import type { Job } from './definitions/job.js';
import { hasJournal, openServices, type ServicesOptions } from './embedded/services.js';
import { endpointsFromEnv } from './environment.js';

export interface LocatedServices {
  endpoints: Endpoints;
  /** Present only when the embedded services are used. */
  embedded?: { directory: string; uiUrl: string };
  release(): Promise<void>;
}

export interface LocateOptions extends Omit<ServicesOptions, 'directory'> {
  /** The folder of the config file. */
  project: string;
  /** The jobs that may run. If any of them writes, the embedded journal must already exist. */
  jobs: readonly Job[];
}

/** Returns the services named in the environment, or else opens the project's embedded services. */
export async function locateServices({ project, jobs, ...options }: LocateOptions): Promise<LocatedServices> {
  const endpoints = endpointsFromEnv(process.env);
  if (endpoints) return { endpoints, release: async () => {} };

  const directory = join(project, '.durable-ptc');
  const writingJob = jobs.find(({ tools }) => tools.some(({ effect }) => effect !== 'read'));
  if (writingJob && !hasJournal(directory)) {
    throw new UsageError(
      `Job "${writingJob.name}" writes, and there is no journal in ${directory}. A new journal could repeat earlier writes. ` +
        'Set DURABLE_PTC_DATABASE_URL and TEMPORAL_ADDRESS to use an existing journal, or create one with `durable-ptc init` or `durable-ptc dev`.',
    );
  }
  const { databaseUrl, temporalAddress, uiUrl, release } = await openServices({ directory, ...options });
  return {
    endpoints: { databaseUrl, temporal: { address: temporalAddress } },
    embedded: { directory, uiUrl },
    release,
  };
}
