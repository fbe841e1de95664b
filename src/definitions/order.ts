import { readFile } from 'node:fs/promises';
import { type Config, findJob, taskQueueOf } from './config.js';
import { messageOf, UsageError } from './errors.js';
import { checkedInput } from './job.js';
import { checkId } from './names.js';
import { requirePrice } from './prices.js';

/** What a run was asked to do. */
export interface Order {
  id: string;
  job: string;
  input: unknown;
  dryRun: boolean;
  after: string | null;
  /** The text of a pinned script. */
  pinned: string | null;
  direct: boolean;
  taskQueue: string;
  asOf: Date;
}

export interface RunOptions {
  /** Starting again with the same id attaches to the same run. The default is a new one. */
  id?: string;
  /** Reads are real; writes are listed and not done. */
  dryRun?: boolean;
  /** The id of a run whose conversation this one continues. */
  after?: string;
  /** The path of a pinned script. The default is the job's, and `false` is none. */
  pinned?: string | false;
  /** Claude calls each tool itself and runs no code: what `compare` measures against. */
  direct?: boolean;
  /** The default is now. */
  asOf?: Date;
}

/** Checks all that can be checked before a run starts. */
export async function orderFor(
  config: Config,
  name: string,
  input: unknown,
  options: RunOptions & { id: string },
): Promise<Order> {
  const { terms, checked } = await orderForm(config, name, options);
  return { ...terms, input: checked(input) };
}

/** An order but for its input, and the check of an input. The items of a batch share one. */
export async function orderForm(
  config: Config,
  name: string,
  options: RunOptions & { id: string },
): Promise<{ terms: Omit<Order, 'input'>; checked(input: unknown): unknown }> {
  const job = findJob(config, name);
  const { id, dryRun = false, after = null, asOf = new Date(), pinned: path = job.pinned } = options;
  checkId(id);
  if (after !== null) checkId(after);
  if (after !== null && path)
    throw new UsageError('A pinned script has no conversation, so it cannot continue another run.');
  if (options.direct && path) throw new UsageError('A pinned script is code, so it cannot run with direct calls.');
  if (job.limits?.costUsd !== undefined) await requirePrice(job.model, config);
  const pinned = path ? await readPinned(path) : null;
  const direct = options.direct ?? false;
  return {
    terms: { id, job: name, dryRun, after, pinned, direct, taskQueue: taskQueueOf(config), asOf },
    checked: (input) => checkedInput(job, input),
  };
}

function readPinned(path: string): Promise<string> {
  return readFile(path, 'utf8').catch((error) => {
    throw new UsageError(`The pinned script cannot be read (${messageOf(error)}).`);
  });
}
