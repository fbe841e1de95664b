import Anthropic from '@anthropic-ai/sdk';
import type { Job } from '../definitions/job.js';
import type { Emulator } from './emulator/emulator.js';
import type { Conversation, Script } from './emulator/script.js';

export interface Part {
  job: Job;
  script: Script;
}

/**
 * A client for a config's `anthropic` field, with which the command line runs these jobs offline. It says so, and has
 * no answer for any other job. Its emulator starts at the first request, and lasts until the process is ended.
 */
export function scriptedModel(...parts: Part[]): Anthropic & { scriptedJobs: string[] } {
  const scriptedJobs = parts.map(({ job }) => job.name);
  const names = scriptedJobs.join(', ');

  function model(conversation: Conversation) {
    const script = parts.find(({ job }) => isOf(job, conversation))?.script;
    if (!script) throw new Error(`There is no API key, and only ${names} has a script. Set ANTHROPIC_API_KEY.`);
    return typeof script === 'function' ? script(conversation) : script;
  }

  async function start(): Promise<Emulator> {
    console.error(
      `Offline: a script plays Claude's part in ${names}. The tools and the Python are real; the cost is not.`,
    );
    const { startEmulator } = await import('./emulator/emulator.js');
    return startEmulator({ model });
  }

  let emulator: Promise<Emulator> | undefined;
  const client = new Anthropic({
    baseURL: 'http://127.0.0.1',
    apiKey: 'offline',
    authToken: null,
    async fetch(url, init) {
      emulator ??= start();
      const { pathname, search } = new URL(String(url));
      return fetch(`${(await emulator).url}${pathname}${search}`, init);
    },
  });
  return Object.assign(client, { scriptedJobs });
}

/** A request does not name its job. A local one lists the job's tools in the description of `run_python`. */
function isOf(job: Job, { prompt, tools }: Conversation): boolean {
  const offered = JSON.stringify(tools);
  const samePrompt = typeof job.prompt !== 'string' || prompt.includes(job.prompt);
  return samePrompt && job.tools.every(({ name }) => offered.includes(name));
}
