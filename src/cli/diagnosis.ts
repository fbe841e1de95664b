import type { Anthropic } from '@anthropic-ai/sdk';
import { messageOf } from '../base/errors.js';
import { formatCount } from '../base/wording.js';
import { type Config, taskQueuesOf } from '../definitions/config.js';
import { anthropicClientOf } from '../model/client.js';
import { hasPrice } from '../model/prices.js';
import { checkSandbox } from '../sandbox/python.js';
import { hasCredentials, NO_KEY } from './credentials.js';
import { loadProject, type Project } from './project.js';
import type { GlobalOptions } from './terminal.js';
import { inWorkspace } from './workspace.js';

export interface Finding {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

/** Checks all that a run needs. One failure does not hide the next. */
export async function diagnose(options: GlobalOptions): Promise<Finding[]> {
  const project = await loadProject(options);
  const { config } = project;
  const checks = [
    check('services', () => services(project)),
    check('API', () => models(config)),
    check('sandbox', () => sandbox(config)),
  ];
  return [
    ok('config', `${formatCount(config.jobs.length, 'job')} in ${project.file}`),
    ...(await Promise.all(checks)).flat(),
  ];
}

function ok(name: string, detail: string): Finding {
  return { name, status: 'ok', detail };
}

function check(name: string, look: () => Promise<Finding[]>): Promise<Finding[]> {
  return look().catch((error) => [{ name, status: 'failed', detail: messageOf(error) }]);
}

function services(project: Project): Promise<Finding[]> {
  return inWorkspace(project, project.config.jobs, async ({ client, embedded, endpoints }) => {
    const temporal = await check('Temporal', async () => {
      const queues = taskQueuesOf(project.config).map(async (queue): Promise<Finding> => {
        if (await client.hasWorker(queue)) return ok('worker', `polls "${queue}"`);
        if (embedded) return ok('worker', `none polls "${queue}", so commands will run their own`);
        return {
          name: 'worker',
          status: 'warning',
          detail: `none polls "${queue}". Start one with \`durable-ptc worker\`.`,
        };
      });
      return [ok('Temporal', `reached at ${endpoints.temporal.address}`), ...(await Promise.all(queues))];
    });
    return [ok('PostgreSQL', 'reached, and the journal is up to date'), ...temporal];
  });
}

async function models(config: Config): Promise<Finding[]> {
  if (!(await hasCredentials(config))) throw new Error(NO_KEY);
  if ('scriptedJobs' in Object(config.anthropic)) {
    return [{ name: 'model', status: 'warning', detail: "not checked, since a script plays Claude's part" }];
  }
  const client: Partial<Pick<Anthropic, 'models'>> = Object(await anthropicClientOf(config));
  const findings = [...new Set(config.jobs.map(({ model }) => model))].map((model) =>
    check(model, async (): Promise<Finding[]> => {
      if (!client.models) {
        return [{ name: model, status: 'warning', detail: 'not checked, since this platform has no Models API' }];
      }
      const { capabilities } = await client.models
        .retrieve(model, {}, { maxRetries: 0, timeout: 10_000 })
        .catch(explain);
      const hosted = config.jobs.some((job) => job.model === model && job.execution !== 'local');
      if (hosted && capabilities?.code_execution.supported === false) {
        throw new Error("cannot call tools from code. Use another model, or execution: 'local'.");
      }
      if (await hasPrice(model, config)) return [ok(model, 'the key is accepted, and the model can do the job')];
      return [
        {
          name: model,
          status: 'warning',
          detail: "usable, but no cost limit holds until its price is in the config's `prices`",
        },
      ];
    }),
  );
  return (await Promise.all(findings)).flat();
}

function explain(error: unknown): never {
  const fixes: Record<number, string> = {
    401: 'The API key was refused. Check ANTHROPIC_API_KEY.',
    404: "There is no such model. Check the job's `model`.",
  };
  throw new Error(
    `${fixes[Object(error).status] ?? 'The API cannot be used. Check ANTHROPIC_BASE_URL and the network.'} (${messageOf(error)})`,
  );
}

async function sandbox(config: Config): Promise<Finding[]> {
  if (!config.jobs.some(({ execution, pinned, schedule }) => execution === 'local' || pinned || schedule?.pinned)) {
    return [];
  }
  await checkSandbox(config.sandbox);
  if (!config.sandbox?.dangerouslyRunWithoutIsolation) return [ok('sandbox', 'starts')];
  return [{ name: 'sandbox', status: 'warning', detail: "Claude's code runs with the worker's own rights" }];
}
