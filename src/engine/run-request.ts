import { UsageError } from '../base/errors.js';
import { type Config, findJob, taskQueueOf } from '../definitions/config.js';
import { checkId } from '../definitions/ids.js';
import { validateJobInput } from '../definitions/job-input.js';
import type { RunOptions } from '../definitions/run.js';
import type { RunRequest } from '../journal/runs.js';
import { requirePrice } from '../model/prices.js';
import { loadPinnedGuard, readPinnedScript } from '../pinning/load.js';

/** Checks all that can be checked before a run starts. */
export async function createRunRequest(
  config: Config,
  name: string,
  input: unknown,
  options: RunOptions & { id: string },
): Promise<RunRequest> {
  const { terms, checked } = await prepareRunRequest(config, name, options);
  return { ...terms, input: checked(input) };
}

/** An order but for its input, and the check of an input. The items of a batch share one. */
export async function prepareRunRequest(
  config: Config,
  name: string,
  options: RunOptions & { id: string },
): Promise<{ terms: Omit<RunRequest, 'input'>; checked(input: unknown): unknown }> {
  const job = findJob(config, name);
  const { id, dryRun = false, after = null, asOf = new Date(), pinned: path = job.pinned } = options;
  checkId(id);
  if (after !== null) checkId(after);
  if (after !== null && path) {
    throw new UsageError('A pinned script has no conversation, so it cannot continue another run.');
  }
  if (options.direct && path) throw new UsageError('A pinned script is code, so it cannot run with direct calls.');
  if (job.limits?.costUsd !== undefined) await requirePrice(job, config);
  const pinned = path ? await readPinnedScript(path) : null;
  const guard = pinned === null ? undefined : await loadPinnedGuard(pinned, job, asOf);
  const direct = options.direct ?? false;
  return {
    terms: { id, job: name, dryRun, after, pinned, direct, taskQueue: taskQueueOf(config), asOf },
    checked(given) {
      const input = validateJobInput(job, given);
      guard?.(input);
      return input;
    },
  };
}
