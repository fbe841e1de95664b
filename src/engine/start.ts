import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import { findJob } from '../definitions/config.js';
import { parseJobInput, toScriptInput } from '../definitions/job-input.js';
import type { Block } from '../journal/blocks.js';
import type { Position } from '../journal/entry.js';
import type { RunState, StartedRun } from '../journal/run-state.js';
import type { RunRequest } from '../journal/runs.js';
import { beginRun, requireStoredRun } from '../journal/runs.js';
import { DRY_RUN, textBlocks } from '../model/instructions.js';
import { buildDirectPlan, buildPlan, buildSettings } from '../model/plan.js';
import { requirePrice } from '../model/prices.js';
import { loadPinnedInputCheck } from '../pinning/load-script.js';
import { append } from './append.js';
import type { WorkerContext } from './context.js';
import { readEarlierConversation } from './continuation.js';
import { resolveScheduleInput } from './schedule-input.js';
import { callUserHook } from './user-hooks.js';

/** Stores the run's plan and settings, and starts its clock. A retried run keeps its plan, and gets new settings. */
export async function startRun(context: WorkerContext, { id, plan, job: name }: RunState): Promise<void> {
  const { config, journal, signal } = context;
  const job = findJob(config, name);
  if (!plan) await resolveScheduleInput(context, id, name);
  if (job.limits?.costUsd !== undefined) await requirePrice({ ...job, model: plan?.model ?? job.model }, config);
  const { pinned, direct } = await requireStoredRun(journal, id);
  const settings = buildSettings(job);
  const build = () =>
    direct ? buildDirectPlan(job) : buildPlan(pinned === null ? job : { ...job, execution: 'local' });
  // The run's clock has not started yet, so its duration limit is enforced here as a timeout.
  const runPlan = plan ?? (await callUserHook("A tool's `description`", build, signal, settings.limits.duration));
  await beginRun(journal, id, runPlan, settings);
}

/** Journals the run's prompt, or its pinned script. */
export async function writeFirstEntry(context: WorkerContext, run: StartedRun): Promise<void> {
  const { config, journal, pythonPool } = context;
  const request = await requireStoredRun(journal, run.id);
  const local = run.plan.execution === 'local';
  // Checked first, so that a machine with no sandbox fails the run before it has cost anything.
  if (local && !request.direct) await pythonPool.requireSandbox();
  const job = findJob(config, run.job);
  const threads = job.threads ?? !local;
  // A schema's defaults can depend on the clock or change with a deploy, but a replay must see the same input.
  const parsed = toScriptInput(job, request.input);
  const jobInput = digest(parsed) === digest(request.input) ? undefined : parsed;

  if (request.pinned !== null) {
    // Checked again, because this worker may have other tools than the process that requested the run.
    const checkInput = await loadPinnedInputCheck(request.pinned, job, request.asOf);
    checkInput(request.input);
    const { body, changes } = pinnedScriptEntry(run, request.pinned);
    await append(journal, run, { ...body, jobInput }, { ...changes, threads });
    return;
  }
  const prompt = await buildPrompt(context, request);
  const earlier = request.after === null ? undefined : await readEarlierConversation(journal, run, request.after);
  const content = [...(earlier?.note ?? []), ...prompt];
  const body = { kind: 'message', content, earlier: earlier?.messages, jobInput } as const;
  await append(journal, run, body, { threads, container: earlier?.container ?? null });
}

/** The entry that runs a pinned script as the run's next cell. */
export function pinnedScriptEntry(run: StartedRun, code: string) {
  const cell = `script_${run.n + 1}`;
  const changes: Partial<Position> = { pinned: true, cells: [{ id: cell, entry: run.n + 1 }] };
  return { body: { kind: 'script', cell, code } as const, changes };
}

export async function buildPrompt({ config, signal }: WorkerContext, request: RunRequest): Promise<Block[]> {
  const { input, asOf, dryRun } = request;
  const job = findJob(config, request.job);
  const build = () => (typeof job.prompt === 'string' ? job.prompt : job.prompt(parseJobInput(job, input), { asOf }));
  const prompt = await callUserHook("The job's `prompt`", build, signal);
  const content = typeof prompt === 'string' ? textBlocks(prompt) : prompt;
  if (!Array.isArray(content) || content.length === 0) {
    throw new UsageError(`The prompt of job "${job.name}" gave nothing. It must return text or content blocks.`);
  }
  return [...content, ...textBlocks(dryRun && DRY_RUN)];
}
