// What lets an example run with no key. A config of your own needs none of this.

import { readFileSync } from 'node:fs';
import type { Job } from 'durable-ptc';
import { type Script, scriptedModel } from 'durable-ptc/testing';

export const execution = process.env.EXAMPLE_LOCAL ? 'local' : 'hosted';

/** The config's `anthropic` client: a scripted one, or with `--live` the SDK's own. */
export function unlessLive(...parts: { job: Job; script: Script }[]) {
  return process.env.EXAMPLE_LIVE ? undefined : scriptedModel(...parts);
}

/**
 * A model that writes the Python in `file`. The sandbox gives a script its `job_input`. Anthropic's container does not,
 * so there the model copies it from the prompt: the named groups of `inputInPrompt`.
 */
export function writes(file: URL, inputInPrompt?: RegExp): Script {
  const python = readFileSync(file, 'utf8');
  return ({ prompt, tools }) => {
    const hosted = !tools.some(({ name }) => name === 'run_python');
    const input = hosted && inputInPrompt?.exec(prompt)?.groups;
    return [{ code: input ? `job_input = ${JSON.stringify(input)}\n${python}` : python }];
  };
}
