import Anthropic from '@anthropic-ai/sdk';
import type { Job } from '../definitions/job.js';
import type { Conversation, Script } from './emulator/script.js';

/** A job, and the script that takes the place of the model in its runs. */
export interface ScriptedJob {
  job: Job;
  script: Script;
}

/**
 * Returns a client for a config's `anthropic` field that runs these jobs offline. Requests for any other job fail.
 * The first request prints a notice and starts an emulator, which runs until the process exits.
 */
export function scriptedModel(...jobs: ScriptedJob[]): Anthropic & { scriptedJobs: string[] } {
  const scriptedJobs = jobs.map(({ job }) => job.name);
  const names = scriptedJobs.join(', ');

  function model(conversation: Conversation) {
    const script = jobs.find(({ job }) => matchesJob(job, conversation))?.script;
    if (!script) throw new Error(`There is no API key, and only ${names} has a script. Set ANTHROPIC_API_KEY.`);
    return typeof script === 'function' ? script(conversation) : script;
  }

  async function startAndGetUrl(): Promise<string> {
    console.error(
      `Offline: a script plays Claude's part in ${names}. The tools and the Python are real; the cost is not.`,
    );
    const { startEmulator } = await import('./emulator/emulator.js');
    return (await startEmulator({ model })).url;
  }

  let emulatorUrl: Promise<string> | undefined;
  const client = new Anthropic({
    baseURL: 'http://127.0.0.1',
    apiKey: 'offline',
    authToken: null,
    async fetch(url, init) {
      emulatorUrl ??= startAndGetUrl();
      const { pathname, search } = new URL(String(url));
      return fetch(`${await emulatorUrl}${pathname}${search}`, init);
    },
  });
  return Object.assign(client, { scriptedJobs });
}

/** A request has no job name, so match on its prompt and tools. Local tools are in `run_python`'s description. */
function matchesJob(job: Job, { prompt, tools }: Conversation): boolean {
  const toolsJson = JSON.stringify(tools);
  const samePrompt = typeof job.prompt !== 'string' || prompt.includes(job.prompt);
  return samePrompt && job.tools.every(({ name }) => toolsJson.includes(name));
}
