import { readFile } from 'node:fs/promises';
import { type Config, findJob, taskQueueOf } from './config.js';
import { messageOf, UsageError } from './errors.js';
import { checkedInput, type Job, parseInput } from './job.js';
import { toJson } from './json.js';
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
  if (after !== null && path) {
    throw new UsageError('A pinned script has no conversation, so it cannot continue another run.');
  }
  if (options.direct && path) throw new UsageError('A pinned script is code, so it cannot run with direct calls.');
  if (job.limits?.costUsd !== undefined) await requirePrice(job, config);
  const pinned = path ? await readPinned(path) : null;
  const guard = pinned === null ? undefined : await guardOf(pinned, job, asOf);
  const direct = options.direct ?? false;
  return {
    terms: { id, job: name, dryRun, after, pinned, direct, taskQueue: taskQueueOf(config), asOf },
    checked(given) {
      const input = checkedInput(job, given);
      guard?.(input);
      return input;
    },
  };
}

/** The input as a script sees it: with the schema's defaults, and as JSON. */
export function jobInputOf(job: Job, input: unknown): unknown {
  const parsed = parseInput(job, input);
  try {
    return JSON.parse(toJson(parsed));
  } catch {
    // The schema made something of it that JSON cannot hold.
    return input;
  }
}

/** Refuses a pinned script that was written for other tools or another date, and gives the check of an input. */
export async function guardOf(script: string, job: Job, asOf: Date): Promise<(input: unknown) => void> {
  const guard = (await import('./pinned/guard.js')).guardPinned(script, job, asOf);
  return (input) => guard(jobInputOf(job, input));
}

export async function readPinned(path: string): Promise<string> {
  const script = await readFile(path)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error) => {
      throw new UsageError(`The pinned script ${path} cannot be read as UTF-8 text (${messageOf(error)}).`);
    });
  if (!script.trim()) throw new UsageError(`The pinned script ${path} is empty. Write one with \`durable-ptc pin\`.`);
  return script;
}
