import type { BetaMessageParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { findJob } from '../../definitions/config.js';
import { UsageError } from '../../definitions/errors.js';
import { parseInput } from '../../definitions/job.js';
import { digest } from '../../definitions/json.js';
import { directPlanOf, planOf, settingsOf } from '../../definitions/plan.js';
import { requirePrice } from '../../definitions/prices.js';
import { readEntries } from '../../journal/entries.js';
import type { Position } from '../../journal/entry.js';
import { beginRun, readOrder, type StoredOrder } from '../../journal/runs.js';
import { readStanding, type Standing } from '../../journal/standing.js';
import { launch } from '../cell/launch.js';
import { type Block, readMessages } from '../transcript.js';
import type { Workshop } from '../workshop.js';
import { isThinking } from './cut.js';
import type { Underway } from './next-move.js';
import * as notes from './notes.js';
import { append } from './record.js';

/** Fixes the run's plan, and takes its limits from the config. After a retry, only the latter. */
export async function begin(shop: Workshop, { id, plan, ...standing }: Standing): Promise<void> {
  const job = findJob(shop.config, standing.job);
  if (job.limits?.costUsd !== undefined) await requirePrice(plan?.model ?? job.model, shop.config);
  const { pinned, direct } = await orderOf(shop, id);
  const kept =
    plan ?? (await (direct ? directPlanOf(job) : planOf(pinned === null ? job : { ...job, execution: 'local' })));
  await beginRun(shop.journal, id, kept, settingsOf(job));
}

/** Writes the run's first entry: its prompt, or its pinned script. */
export async function open(shop: Workshop, run: Underway): Promise<void> {
  const order = await orderOf(shop, run.id);
  const local = run.plan.execution === 'local';
  // Started now, so that a machine with no sandbox refuses the run before anything is spent.
  if (local) shop.pythons.keep(run.id, 0, await launch(shop, run));
  const threads = findJob(shop.config, run.job).threads ?? !local;

  if (order.pinned !== null) {
    const { body, changes } = script(run, order.pinned);
    await append(shop.journal, run, body, { ...changes, threads });
    return;
  }
  const prompt = await promptOf(shop, order);
  const { earlier, container } =
    order.after === null ? { container: null } : await conversationOf(shop, order.after, run);
  const content = [...notes.text(earlier && local && notes.STATE_LOST), ...prompt];
  await append(shop.journal, run, { kind: 'message', content, earlier }, { threads, container });
}

export function script(run: Underway, code: string) {
  const cell = `script_${run.n + 1}`;
  const changes: Partial<Position> = { pinned: true, cells: [{ id: cell, entry: run.n + 1 }] };
  return { body: { kind: 'script', cell, code } as const, changes };
}

export async function promptOf(
  { config }: Workshop,
  { job: name, input, asOf, dryRun }: StoredOrder,
): Promise<Block[]> {
  const job = findJob(config, name);
  const prompt = typeof job.prompt === 'string' ? job.prompt : await job.prompt(parseInput(job, input), { asOf });
  const content = typeof prompt === 'string' ? notes.text(prompt) : prompt;
  if (!Array.isArray(content) || content.length === 0) {
    throw new UsageError(`The prompt of job "${name}" gave nothing. It must return text or content blocks.`);
  }
  return [...content, ...notes.text(dryRun && notes.DRY_RUN)];
}

export async function orderOf({ journal }: Workshop, id: string): Promise<StoredOrder> {
  const order = await readOrder(journal, id);
  if (!order) throw new UsageError(`The journal has no run "${id}".`);
  return order;
}

/** A copy of an earlier run's conversation, so that purging that run leaves this one whole. */
async function conversationOf(
  { journal }: Workshop,
  id: string,
  run: Underway,
): Promise<{ earlier?: BetaMessageParam[]; container: string | null }> {
  const before = await readStanding(journal, id);
  if (!before?.plan || before.position.pinned || before.plan.execution !== run.plan.execution) {
    throw new UsageError(`Run "${id}" has no conversation with ${run.plan.execution} execution to continue.`);
  }
  const messages = await readMessages(journal, id, await readEntries(journal, id));
  if (digest(before.plan) === digest(run.plan)) return { earlier: messages, container: before.position.container };
  // Thinking is signed over what came before it, and another job has other tools.
  const earlier = messages.flatMap((message): BetaMessageParam | [] => {
    if (message.role !== 'assistant') return message;
    const content = (message.content as Block[]).filter((block) => !isThinking(block));
    return content.length > 0 ? { role: 'assistant', content } : [];
  });
  return { earlier, container: before.position.container };
}
