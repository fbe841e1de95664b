import { UsageError } from '../base/errors.js';
import type { Config } from '../definitions/config.js';
import { findJob, taskQueueOf } from '../definitions/config.js';
import { checkId } from '../definitions/ids.js';
import { validateJobInput } from '../definitions/job-input.js';
import type { RunOptions } from '../definitions/run.js';
import type { RunRequest } from '../journal/runs.js';
import { requirePrice } from '../model/prices.js';
import { loadPinnedInputCheck, readPinnedScript } from '../pinning/load-script.js';

/** Validates everything that can be validated before a run starts. */
export async function createRunRequest(
  config: Config,
  name: string,
  input: unknown,
  options: RunOptions & { id: string },
): Promise<RunRequest> {
  const { fields, validateInput } = await prepareRunRequest(config, name, options);
  return { ...fields, input: validateInput(input) };
}

/** Validates everything but the input, so that a batch does this once and then calls `validateInput` on each item. */
export async function prepareRunRequest(
  config: Config,
  name: string,
  options: RunOptions & { id: string },
): Promise<{ fields: Omit<RunRequest, 'input'>; validateInput(input: unknown): unknown }> {
  const job = findJob(config, name);
  const { id, dryRun = false, direct = false, after = null, asOf = new Date(), pinned: path = job.pinned } = options;
  checkId(id);
  if (after !== null) checkId(after);
  if (after !== null && path) {
    throw new UsageError('A pinned script has no conversation, so it cannot continue another run.');
  }
  if (direct && path) throw new UsageError('A pinned script is code, so it cannot run with direct calls.');
  if (job.limits?.costUsd !== undefined) await requirePrice(job, config);
  const pinned = path ? await readPinnedScript(path) : null;
  const checkPinnedInput = pinned === null ? undefined : await loadPinnedInputCheck(pinned, job, asOf);
  return {
    fields: { id, job: name, dryRun, after, pinned, direct, taskQueue: taskQueueOf(config), asOf },
    validateInput(given) {
      const input = validateJobInput(job, given);
      checkPinnedInput?.(input);
      return input;
    },
  };
}
