import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../base/errors.js';
import type { Config } from '../definitions/config.js';
import { defineConfig } from '../definitions/define-config.js';
import { type GlobalOptions, redirectConsoleToStderr } from './terminal.js';

const CONFIG_FILE_NAMES = ['ts', 'mts', 'js', 'mjs'].map((extension) => `durable-ptc.config.${extension}`);

export interface Project {
  file: string;
  folder: string;
  config: Config;
}

export function findConfigIn(folder: string): string | undefined {
  return CONFIG_FILE_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

function findConfig({ config }: GlobalOptions): string {
  if (config !== undefined) {
    if (existsSync(config)) return resolve(config);
    throw new UsageError(`The config file ${resolve(config)} does not exist.`);
  }
  const file = findNearestConfig();
  if (file) return file;
  throw new UsageError(
    'There is no durable-ptc.config.ts here. Make one with `durable-ptc init`, or give --config FILE.',
  );
}

/** Returns the config file in this folder, or else in the nearest parent folder that has one. */
export function findNearestConfig(folder = process.cwd()): string | undefined {
  return findConfigIn(folder) ?? (folder === dirname(folder) ? undefined : findNearestConfig(dirname(folder)));
}

export async function loadProject(options: GlobalOptions): Promise<Project> {
  const file = findConfig(options);
  const folder = dirname(file);
  redirectConsoleToStderr();
  try {
    const { default: exported } = await importConfig(file);
    if (exported === undefined) {
      throw new Error('It has no default export. End it with: export default defineConfig({ jobs: [...] })');
    }
    return { file, folder, config: resolvePaths(defineConfig(exported as Config), folder) };
  } catch (error) {
    throw new UsageError(`${file} cannot be loaded. ${messageOf(error).split('\nRequire stack')[0]}`, { cause: error });
  }
}

async function importConfig(file: string): Promise<{ default?: unknown }> {
  if (file.endsWith('.mjs')) return import(pathToFileURL(file).href);
  const { createJiti } = await import('jiti');
  return createJiti(file, { interopDefault: false, nativeModules: ['durable-ptc'] }).import(file);
}

/** Paths in a config are relative to the config file. */
function resolvePaths(config: Config, folder: string): Config {
  const toAbsolute = (path: string | undefined) => path && resolve(folder, path);
  const jobs = config.jobs.map(({ pinned, schedule, ...job }) => ({
    ...job,
    pinned: toAbsolute(pinned),
    schedule: schedule && { ...schedule, pinned: toAbsolute(schedule.pinned) },
  }));
  return { ...config, jobs, workflowsPath: toAbsolute(config.workflowsPath) };
}
