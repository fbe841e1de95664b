import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import { findJob } from '../definitions/config.js';
import { parseJobInput, scriptInputOf } from '../definitions/job-input.js';
import type { Block } from '../journal/blocks.js';
import type { EntryBody, Position } from '../journal/entry.js';
import type { RunState, StartedRun } from '../journal/run-state.js';
import { beginRun, requireStoredRun, type StoredRun } from '../journal/runs.js';
import * as notes from '../model/instructions.js';
import { buildDirectPlan, buildPlan, settingsOf } from '../model/plan.js';
import { requirePrice } from '../model/prices.js';
import { loadPinnedGuard } from '../pinning/load.js';
import { append } from './append.js';
import type { Workshop } from './context.js';
import { takeOver } from './continuation.js';
import { supplyInput } from './schedule-input.js';
import { consult } from './user-hooks.js';

/** Fixes the run's plan, and takes its limits from the config. After a retry, only the latter. */
export async function begin(shop: Workshop, { id, plan, ...standing }: RunState, signal: AbortSignal): Promise<void> {
  const job = findJob(shop.config, standing.job);
  if (!plan) await supplyInput(shop, id, job.name, signal);
  if (job.limits?.costUsd !== undefined) await requirePrice({ ...job, model: plan?.model ?? job.model }, shop.config);
  const { pinned, direct } = await requireStoredRun(shop.journal, id);
  const settings = settingsOf(job);
  const draw = () =>
    direct ? buildDirectPlan(job) : buildPlan(pinned === null ? job : { ...job, execution: 'local' });
  // The run's clock has not started yet, so its limit is kept here.
  const kept = plan ?? (await consult("A tool's `description`", draw, signal, settings.limits.duration));
  await beginRun(shop.journal, id, kept, settings);
}

/** Writes the run's first entry: its prompt, or its pinned script. */
export async function open(shop: Workshop, run: StartedRun, signal: AbortSignal): Promise<void> {
  const order = await requireStoredRun(shop.journal, run.id);
  const local = run.plan.execution === 'local';
  // Now, so that a machine with no sandbox refuses the run before anything is spent.
  if (local && !order.direct) await shop.pythons.requireSandbox();
  const job = findJob(shop.config, run.job);
  const threads = job.threads ?? !local;
  // A schema's defaults may come from the clock, or change with a deploy, and a replay must see the same input.
  const parsed = scriptInputOf(job, order.input);
  const jobInput = digest(parsed) === digest(order.input) ? undefined : parsed;

  if (order.pinned !== null) {
    // Checked once more, as this worker may have other tools than the process that ordered the run.
    const guard = await loadPinnedGuard(order.pinned, job, order.asOf);
    guard(order.input);
    const { body, changes } = script(run, order.pinned);
    await append(shop.journal, run, { ...body, jobInput }, { ...changes, threads });
    return;
  }
  const prompt = await promptOf(shop, order, signal);
  const taken = order.after === null ? undefined : await takeOver(shop, run, order.after);
  const body: EntryBody = { kind: 'message', content: [...(taken?.note ?? []), ...prompt], earlier: taken?.messages };
  await append(shop.journal, run, { ...body, jobInput }, { threads, container: taken?.container ?? null });
}

export function script(run: StartedRun, code: string) {
  const cell = `script_${run.n + 1}`;
  const changes: Partial<Position> = { pinned: true, cells: [{ id: cell, entry: run.n + 1 }] };
  return { body: { kind: 'script', cell, code } as const, changes };
}

export async function promptOf(
  { config }: Workshop,
  { job: name, input, asOf, dryRun }: StoredRun,
  signal: AbortSignal,
): Promise<Block[]> {
  const job = findJob(config, name);
  const write = () => (typeof job.prompt === 'string' ? job.prompt : job.prompt(parseJobInput(job, input), { asOf }));
  const prompt = await consult("The job's `prompt`", write, signal);
  const content = typeof prompt === 'string' ? notes.text(prompt) : prompt;
  if (!Array.isArray(content) || content.length === 0) {
    throw new UsageError(`The prompt of job "${name}" gave nothing. It must return text or content blocks.`);
  }
  return [...content, ...notes.text(dryRun && notes.DRY_RUN)];
}
