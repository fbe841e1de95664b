import { findJob } from '../../definitions/config.js';
import { UsageError } from '../../definitions/errors.js';
import { parseInput } from '../../definitions/job.js';
import { digest } from '../../definitions/json.js';
import { guardOf, jobInputOf } from '../../definitions/order.js';
import { directPlanOf, planOf, settingsOf } from '../../definitions/plan.js';
import { requirePrice } from '../../definitions/prices.js';
import type { Block } from '../../journal/blocks.js';
import type { EntryBody, Position } from '../../journal/entry.js';
import { beginRun, type StoredOrder } from '../../journal/runs.js';
import type { Standing } from '../../journal/standing.js';
import { consult } from '../consult.js';
import { orderOf } from '../order.js';
import { supplyInput } from '../schedule/supply.js';
import type { Workshop } from '../workshop.js';
import { takeOver } from './after.js';
import type { Underway } from './next-move.js';
import * as notes from './notes.js';
import { append } from './record.js';

/** Fixes the run's plan, and takes its limits from the config. After a retry, only the latter. */
export async function begin(shop: Workshop, { id, plan, ...standing }: Standing, signal: AbortSignal): Promise<void> {
  const job = findJob(shop.config, standing.job);
  if (!plan) await supplyInput(shop, id, job.name, signal);
  if (job.limits?.costUsd !== undefined) await requirePrice({ ...job, model: plan?.model ?? job.model }, shop.config);
  const { pinned, direct } = await orderOf(shop.journal, id);
  const settings = settingsOf(job);
  const draw = () => (direct ? directPlanOf(job) : planOf(pinned === null ? job : { ...job, execution: 'local' }));
  // The run's clock has not started yet, so its limit is kept here.
  const kept = plan ?? (await consult("A tool's `description`", draw, signal, settings.limits.duration));
  await beginRun(shop.journal, id, kept, settings);
}

/** Writes the run's first entry: its prompt, or its pinned script. */
export async function open(shop: Workshop, run: Underway, signal: AbortSignal): Promise<void> {
  const order = await orderOf(shop.journal, run.id);
  const local = run.plan.execution === 'local';
  // Now, so that a machine with no sandbox refuses the run before anything is spent.
  if (local && !order.direct) await shop.pythons.requireSandbox();
  const job = findJob(shop.config, run.job);
  const threads = job.threads ?? !local;
  // A schema's defaults may come from the clock, or change with a deploy, and a replay must see the same input.
  const parsed = jobInputOf(job, order.input);
  const jobInput = digest(parsed) === digest(order.input) ? undefined : parsed;

  if (order.pinned !== null) {
    // Checked once more, as this worker may have other tools than the process that ordered the run.
    const guard = await guardOf(order.pinned, job, order.asOf);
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

export function script(run: Underway, code: string) {
  const cell = `script_${run.n + 1}`;
  const changes: Partial<Position> = { pinned: true, cells: [{ id: cell, entry: run.n + 1 }] };
  return { body: { kind: 'script', cell, code } as const, changes };
}

export async function promptOf(
  { config }: Workshop,
  { job: name, input, asOf, dryRun }: StoredOrder,
  signal: AbortSignal,
): Promise<Block[]> {
  const job = findJob(config, name);
  const write = () => (typeof job.prompt === 'string' ? job.prompt : job.prompt(parseInput(job, input), { asOf }));
  const prompt = await consult("The job's `prompt`", write, signal);
  const content = typeof prompt === 'string' ? notes.text(prompt) : prompt;
  if (!Array.isArray(content) || content.length === 0) {
    throw new UsageError(`The prompt of job "${name}" gave nothing. It must return text or content blocks.`);
  }
  return [...content, ...notes.text(dryRun && notes.DRY_RUN)];
}
