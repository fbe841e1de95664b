import { UsageError } from '../definitions/errors.js';
import { digest } from '../definitions/json.js';
import { checkId, newId } from '../definitions/names.js';
import { type Order, orderFor, type RunOptions } from '../definitions/order.js';
import { CANCELLED, hasEnded, type Run } from '../definitions/run.js';
import { insertRun, readOrder, reopenRuns, type StoredOrder, stopRun } from '../journal/runs.js';
import { listRunIds, readRun } from '../journal/summaries.js';
import type { Desk } from './desk.js';
import { reconcile, startWorkflow, wake } from './workflow.js';

const LISTED = 20;

/** Starts a run, or attaches to the one that has its id. Gives the id. */
export async function startRun(desk: Desk, job: string, input: unknown, options: RunOptions): Promise<string> {
  const order = await orderFor(desk.config, job, input, { ...options, id: options.id ?? newId(job) });
  if (order.after !== null) await checkContinuable(desk, order.after);
  // Connecting first means that an unreachable Temporal leaves nothing in the journal.
  await desk.temporal(async () => {});

  if (await insertRun(desk.journal, order)) await startWorkflow(desk, { ...order, retries: 0 });
  else {
    checkSame(order, await requireOrder(desk, order.id));
    await reconcile(desk, order.id);
  }
  return order.id;
}

export async function runStatus(desk: Desk, id: string): Promise<Run> {
  checkId(id);
  return (await readRun(desk.journal, id)) ?? noSuchRun(id);
}

export async function listRuns(desk: Desk): Promise<Run[]> {
  const runs = await Promise.all((await listRunIds(desk.journal, LISTED)).map((id) => readRun(desk.journal, id)));
  return runs.filter((run) => run !== undefined);
}

/** No call begins after this resolves. The run ends once a worker has seen its started writes through. */
export async function cancelRun(desk: Desk, id: string): Promise<void> {
  if (hasEnded((await requireOrder(desk, id)).status)) return;
  await stopRun(desk.journal, id, CANCELLED);
  await wake(desk, [id]);
}

export async function retryRun(desk: Desk, id: string): Promise<void> {
  const { status } = await requireOrder(desk, id);
  if (status === 'completed') throw new UsageError(`Run "${id}" is completed, so there is nothing to retry.`);
  await desk.temporal(async () => {});
  const [reopened] = await reopenRuns(desk.journal, [id]);
  if (reopened) await startWorkflow(desk, await requireOrder(desk, id), true);
  else await reconcile(desk, id);
}

export async function requireOrder(desk: Desk, id: string): Promise<StoredOrder> {
  checkId(id);
  return (await readOrder(desk.journal, id)) ?? noSuchRun(id);
}

function noSuchRun(id: string): never {
  throw new UsageError(`There is no run with the id "${id}". \`durable-ptc status\` lists the latest.`);
}

async function checkContinuable(desk: Desk, id: string): Promise<void> {
  const { status, pinned } = await requireOrder(desk, id);
  if (pinned !== null) throw new UsageError(`Run "${id}" ran a pinned script, so it has no conversation to continue.`);
  if (status !== 'completed' && status !== 'incomplete') {
    throw new UsageError(`Run "${id}" is ${status}. Only a run in which Claude has finished can be continued.`);
  }
}

function checkSame(wanted: Order, found: Order): void {
  const differences = {
    [`job ("${found.job}")`]: wanted.job !== found.job,
    input: digest(wanted.input) !== digest(found.input),
    [`mode (it is ${found.dryRun ? 'a' : 'no'} dry run)`]: wanted.dryRun !== found.dryRun,
    'way of calling tools': wanted.direct !== found.direct,
    'run to continue': wanted.after !== found.after,
    'pinned script': wanted.pinned !== found.pinned,
  };
  const what = Object.keys(differences).find((name) => differences[name]);
  if (what)
    throw new UsageError(`A run with the id "${wanted.id}" exists already, with a different ${what}. Use another id.`);
}
