import type { Anthropic } from '@anthropic-ai/sdk';
import { messageOf } from '../base/errors.js';
import { formatCount } from '../base/format.js';
import { type Config, listTaskQueues } from '../definitions/config.js';
import { getAnthropicClient } from '../model/client.js';
import { hasPrice } from '../model/prices.js';
import { checkSandbox } from '../sandbox/python.js';
import { requireCredentials } from './credentials.js';
import type { Project } from './project.js';
import { withWorkspace } from './workspace.js';

export interface CheckResult {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

const ok = (name: string, detail: string): CheckResult => ({ name, status: 'ok', detail });
const warning = (name: string, detail: string): CheckResult => ({ name, status: 'warning', detail });
const failed = (name: string, error: unknown): CheckResult => ({ name, status: 'failed', detail: messageOf(error) });

/** Checks everything that a run needs. A failed check does not stop the others. */
export async function diagnose(project: Project): Promise<CheckResult[]> {
  const { config, file } = project;
  const results = await Promise.all([
    checkServices(project).catch((error) => failed('services', error)),
    checkModels(config).catch((error) => failed('API', error)),
    checkSandboxIfUsed(config).catch((error) => failed('sandbox', error)),
  ]);
  return [ok('config', `${formatCount(config.jobs.length, 'job')} in ${file}`), ...results.flat()];
}

function checkServices(project: Project): Promise<CheckResult[]> {
  return withWorkspace(project, project.config.jobs, async ({ client, embedded, endpoints }) => {
    const checkQueue = async (queue: string) => {
      if (await client.hasWorker(queue)) return ok('worker', `polls "${queue}"`);
      if (embedded) return ok('worker', `none polls "${queue}", so commands will run their own`);
      return warning('worker', `none polls "${queue}". Start one with \`durable-ptc worker\`.`);
    };
    const temporal = await Promise.all(listTaskQueues(project.config).map(checkQueue)).then(
      (workers) => [ok('Temporal', `reached at ${endpoints.temporal.address}`), ...workers],
      (error) => [failed('Temporal', error)],
    );
    return [ok('PostgreSQL', 'reached, and the journal is up to date'), ...temporal];
  });
}

async function checkModels(config: Config): Promise<CheckResult[]> {
  await requireCredentials(config);
  if ('scriptedJobs' in Object(config.anthropic)) return [warning('model', 'not checked, since the model is scripted')];
  const { models: api }: Partial<Anthropic> = Object(await getAnthropicClient(config));
  const models = [...new Set(config.jobs.map(({ model }) => model))];
  if (!api) return models.map((model) => warning(model, 'not checked, since this platform has no Models API'));
  return Promise.all(models.map((model) => checkModel(config, api, model).catch((error) => failed(model, error))));
}

async function checkModel(config: Config, api: Anthropic['models'], model: string): Promise<CheckResult> {
  const { capabilities } = await api.retrieve(model, {}, { maxRetries: 0, timeout: 10_000 }).catch(throwWithAdvice);
  const isHosted = config.jobs.some((job) => job.model === model && job.execution !== 'local');
  if (isHosted && capabilities?.code_execution.supported === false) {
    return failed(model, "cannot call tools from code. Use another model, or execution: 'local'.");
  }
  if (await hasPrice(model, config)) return ok(model, 'the key is accepted, and the model can do the job');
  return warning(model, "usable, but cost limits need its price. Add it to the config's `prices`.");
}

function throwWithAdvice(error: unknown): never {
  const adviceByStatus: Record<number, string> = {
    401: 'The API key was refused. Check ANTHROPIC_API_KEY.',
    404: "There is no such model. Check the job's `model`.",
  };
  const fallback = 'The API cannot be used. Check ANTHROPIC_BASE_URL and the network.';
  throw new Error(`${adviceByStatus[Object(error).status] ?? fallback} (${messageOf(error)})`);
}

async function checkSandboxIfUsed({ jobs, sandbox }: Config): Promise<CheckResult[]> {
  if (!jobs.some(({ execution, pinned, schedule }) => execution === 'local' || pinned || schedule?.pinned)) return [];
  await checkSandbox(sandbox);
  if (!sandbox?.dangerouslyRunWithoutIsolation) return [ok('sandbox', 'starts')];
  return [warning('sandbox', "Claude's code runs with the worker's own permissions")];
}
