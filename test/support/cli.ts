import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createClient, defineConfig } from 'durable-ptc';
import { startEmulator } from 'durable-ptc/testing';
import { onTestFinished } from 'vitest';
import { CLEAN_ENV, type StartedProcess, startProcess } from './child-process.js';
import { closeEmulator, freshEndpoints, jobWith, query, unique } from './harness.js';

export const REPOSITORY_ROOT = fileURLToPath(new URL('../..', import.meta.url));
const CLI_PATH = join(REPOSITORY_ROOT, 'dist/cli/main.js');

/** The start of every config file, so that a test's source can use these names without importing them. */
const configPreamble = (taskQueue) => `import { defineConfig, defineJob, defineTool, ToolError } from 'durable-ptc';
import { z } from 'zod';
const taskQueue = ${JSON.stringify(taskQueue)};
const jobWith = (fields) => defineJob({ name: 'job', model: 'claude-opus-5-5', prompt: 'Do the job.', tools: [], ...fields });
`;

/**
 * Creates a user's project in a temporary folder for one test, with its own emulator, journal and task queue.
 *
 *     const app = await project('export default defineConfig({ taskQueue, jobs: [jobWith({})] })', { model: [] });
 *     const worker = await app.worker();
 *     const { code, json, stderr } = await app.run(['run', 'job', '--json']);
 *     await worker.kill('SIGKILL');
 *
 * Without `configSource`, the project has no config file. With `embedded`, commands are not told about the shared
 * services, and so start their own. All other options are passed to the emulator.
 */
export async function project(configSource?: string, { embedded = false, ...emulatorOptions }: any = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'durable-ptc-project-')));
  const taskQueue = unique('queue');
  const api = await startEmulator({ model: [], ...emulatorOptions });
  const services = embedded ? undefined : await freshEndpoints();
  const env = { ...CLEAN_ENV, ANTHROPIC_CONFIG_DIR: folder, ...api.env, ...services?.env };
  const commands: StartedProcess[] = [];
  onTestFinished(async () => {
    await Promise.all(commands.map((command) => command.kill('SIGKILL')));
    await closeEmulator(api).finally(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  });

  const path = (name) => join(folder, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    return path(name);
  };
  const writeConfig = (source) => write('durable-ptc.config.mjs', configPreamble(taskQueue) + source);
  write('package.json', '{ "type": "module" }');
  mkdirSync(path('node_modules'));
  symlinkSync(REPOSITORY_ROOT, path('node_modules/durable-ptc'));
  symlinkSync(join(REPOSITORY_ROOT, 'node_modules/zod'), path('node_modules/zod'));
  if (configSource !== undefined) writeConfig(configSource);

  /** Starts `durable-ptc`. `env` overrides variables, and `undefined` unsets one. `wrapper` is a command to run it in. */
  const start = (args: string[], { env: overrides = {}, cwd = folder, wrapper = [] }: any = {}) => {
    const command = startProcess([...wrapper, process.execPath, CLI_PATH, ...args], {
      cwd,
      env: { ...env, ...overrides },
    });
    commands.push(command);
    return command;
  };
  return {
    folder,
    taskQueue,
    api,
    endpoints: services?.endpoints,
    path,
    write,
    writeConfig,
    start,
    /** Runs `durable-ptc`, and waits until it exits. */
    run: (args: string[], options?) => start(args, options).exited,
    /** Starts `durable-ptc worker`, and waits until it is polling. */
    async worker(args: string[] = [], options?) {
      const worker = start(['worker', ...args], options);
      await worker.waitForOutput('Worker ready');
      return worker;
    },
    sql: (text, values?) => query(services?.endpoints.databaseUrl, text, values),
  };
}

/** Creates a project with two worker processes, and a client in this process. The config's job must be named `job`. */
export async function projectWithTwoWorkers(configSource, emulatorOptions) {
  const app = await project(configSource, emulatorOptions);
  await Promise.all([app.worker(), app.worker()]);
  const config = defineConfig({ taskQueue: app.taskQueue, jobs: [jobWith({})] });
  const client = await createClient(config, { endpoints: app.endpoints });
  onTestFinished(() => client.close());
  return { app, client };
}
