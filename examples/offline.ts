// This file lets the examples run without an API key. Your own config needs none of it.

import { readFileSync } from 'node:fs';
import type { Job } from 'durable-ptc';
import { type Script, scriptedModel } from 'durable-ptc/testing';

export const execution = process.env.EXAMPLE_LOCAL ? 'local' : 'hosted';

/** Returns a scripted client for the config's `anthropic` field. With `--live`, undefined selects the real API. */
export function offlineClient(...scriptedJobs: { job: Job; script: Script }[]) {
  return process.env.EXAMPLE_LIVE ? undefined : scriptedModel(...scriptedJobs);
}

/**
 * Returns a mock model that answers with the Python in `file`. The local sandbox defines `job_input`, but Anthropic's
 * container does not, so a hosted script gets it from the named groups that `inputPattern` matches in the prompt.
 */
export function scriptFromFile(file: URL, inputPattern?: RegExp): Script {
  const python = readFileSync(file, 'utf8');
  return ({ prompt, tools }) => {
    const isHosted = !tools.some(({ name }) => name === 'run_python');
    const input = isHosted && inputPattern?.exec(prompt)?.groups;
    return [{ code: input ? `job_input = ${JSON.stringify(input)}\n${python}` : python }];
  };
}
