import { readFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../base/errors.js';
import type { Job } from '../definitions/job.js';
import { toScriptInput } from '../definitions/job-input.js';

/** Throws if a pinned script was written for another job or date. Returns a function that checks a run's input. */
export async function loadPinnedInputCheck(script: string, job: Job, asOf: Date): Promise<(input: unknown) => void> {
  const guard = (await import('./guard.js')).createGuard(script, job, asOf);
  return (input) => guard(toScriptInput(job, input));
}

export async function readPinnedScript(path: string): Promise<string> {
  const script = await readFile(path)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error) => {
      throw new UsageError(`The pinned script ${path} cannot be read as UTF-8 text (${messageOf(error)}).`);
    });
  if (!script.trim()) throw new UsageError(`The pinned script ${path} is empty. Write one with \`durable-ptc pin\`.`);
  return script;
}
