import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startEmulator } from 'durable-ptc/testing';
import { expect, onTestFinished } from 'vitest';
import { freshEndpoints, query, unique } from './harness.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(ROOT, 'dist/cli/main.js');
/** For `expect.poll`: patient enough for a loaded machine. */
export const LONG_POLL = { timeout: 60_000, interval: 25 };

/** What a config's source may use without importing it. `taskQueue` is the project's own. */
const preamble = (taskQueue) => `import { defineConfig, defineJob, defineTool, ToolError } from 'durable-ptc';
import { z } from 'zod';
const taskQueue = ${JSON.stringify(taskQueue)};
const jobWith = (fields) => defineJob({ name: 'job', model: 'claude-opus-5-5', prompt: 'Do the job.', tools: [], ...fields });
`;

/** The machine's own keys and services never reach a command. */
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|TEMPORAL|DURABLE_PTC)_/.test(name)),
);

/**
 * A project in a temporary folder, with an emulator, a journal and a queue of its own, for the length of one test.
 *
 *     const app = await project('export default defineConfig({ taskQueue, jobs: [jobWith({})] })', { model: [] });
 *     const worker = await app.worker();
 *     const { code, json, stderr } = await app.run(['run', 'job', '--json']);
 *     await worker.kill('SIGKILL');
 *
 * The options are the emulator's, and `embedded`, which leaves the services to the command. No source, no config file.
 */
export async function project(source?: string, { embedded = false, ...options }: any = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'durable-ptc-project-')));
  const taskQueue = unique('queue');
  const api = await startEmulator({ model: [], ...options });
  const services = embedded ? undefined : await freshEndpoints();
  const env = { ...inherited, ANTHROPIC_CONFIG_DIR: folder, ...api.env, ...services?.env };
  const started: Command[] = [];
  onTestFinished(async () => {
    await Promise.all(started.map((command) => command.kill('SIGKILL')));
    await api.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    expect(api.malformed).toEqual([]);
  });

  const path = (name) => join(folder, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    return path(name);
  };
  const configure = (text) => write('durable-ptc.config.mjs', preamble(taskQueue) + text);
  write('package.json', '{ "type": "module" }');
  mkdirSync(path('node_modules'));
  symlinkSync(ROOT, path('node_modules/durable-ptc'));
  symlinkSync(join(ROOT, 'node_modules/zod'), path('node_modules/zod'));
  if (source !== undefined) configure(source);

  /** Starts the command. `env` is laid over the project's, and `undefined` unsets. `via` is a program that runs it. */
  const start = (args: string[], { env: changes = {}, cwd = folder, via = [] }: any = {}) => {
    const command = launch([...via, process.execPath, MAIN, ...args], { cwd, env: { ...env, ...changes } });
    started.push(command);
    return command;
  };
  return {
    folder,
    taskQueue,
    api,
    endpoints: services?.endpoints,
    path,
    write,
    configure,
    start,
    /** Runs the command to its end. */
    run: (args: string[], how?) => start(args, how).ended,
    /** Starts `durable-ptc worker`, and waits until it polls. */
    async worker(args: string[] = [], how?) {
      const worker = start(['worker', ...args], how);
      await worker.says('Worker ready');
      return worker;
    },
    sql: (text, values?) => query(services?.endpoints.databaseUrl, text, values),
  };
}

export type Command = ReturnType<typeof launch>;

function launch([program, ...args]: string[], options) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  let closed = false;
  const ended = once(child, 'close').then(([code, signal]) => {
    closed = true;
    return { code, signal, ...output, json: args.includes('--json') ? parsed(output.stdout) : undefined };
  });
  return {
    pid: child.pid,
    /** What it has printed so far. */
    output,
    ended,
    /** Waits until it has printed this, on either stream. */
    async says(text: string | RegExp) {
      const all = () => output.stdout + output.stderr;
      const said = () => (typeof text === 'string' ? all().includes(text) : text.test(all()));
      await expect
        .poll(() => closed || said(), LONG_POLL)
        .toBe(true)
        .catch(() => {});
      expect(all()).toMatch(text);
    },
    kill(signal: NodeJS.Signals) {
      child.kill(signal);
      return ended;
    },
  };
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
