import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'vitest';
import { waitUntil } from './waiting.js';

/** This process's environment, without the API keys and service addresses that the developer may have set. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|TEMPORAL|DURABLE_PTC)_/.test(name)),
);

export type StartedProcess = ReturnType<typeof startProcess>;

/** Starts a program and collects its output. `exited` has the parsed stdout as `json` if the arguments have --json. */
export function startProcess([program, ...args]: string[], spawnOptions) {
  const child = spawn(program, args, { ...spawnOptions, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  let hasExited = false;
  const exited = once(child, 'close').then(([code, signal]) => {
    hasExited = true;
    return { code, signal, ...output, json: args.includes('--json') ? tryParseJson(output.stdout) : undefined };
  });
  return {
    pid: child.pid,
    /** What the process has printed so far. */
    output,
    exited,
    /** Waits until the process has printed this text on either stream. */
    async waitForOutput(text: string | RegExp) {
      const printed = () => output.stdout + output.stderr;
      const hasPrinted = () => (typeof text === 'string' ? printed().includes(text) : text.test(printed()));
      // A timeout is reported by the assertion below, whose message shows the output.
      await waitUntil(() => hasExited || hasPrinted()).catch(() => {});
      expect(printed()).toMatch(text);
    },
    kill(signal: NodeJS.Signals) {
      child.kill(signal);
      return exited;
    },
  };
}

function tryParseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
