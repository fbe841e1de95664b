import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, UsageError } from '../base/errors.js';
import type { Config } from '../definitions/config.js';
import { defineConfig } from '../definitions/define-config.js';
import { divertConsole, type GlobalOptions } from './terminal.js';

const NAMES = ['ts', 'mts', 'js', 'mjs'].map((ending) => `durable-ptc.config.${ending}`);

export interface Project {
  file: string;
  folder: string;
  config: Config;
}

export function configIn(folder: string): string | undefined {
  return NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

function findConfig({ config }: GlobalOptions): string {
  if (config !== undefined) {
    if (existsSync(config)) return resolve(config);
    throw new UsageError(`The config file ${resolve(config)} does not exist.`);
  }
  const file = nearestConfig();
  if (file) return file;
  throw new UsageError(`There is no ${NAMES[0]} here. Make one with \`durable-ptc init\`, or give --config FILE.`);
}

/** The config file in this folder, or in one above it. */
export function nearestConfig(folder = process.cwd()): string | undefined {
  return configIn(folder) ?? (folder === dirname(folder) ? undefined : nearestConfig(dirname(folder)));
}

export async function loadProject(options: GlobalOptions): Promise<Project> {
  const file = findConfig(options);
  const folder = dirname(file);
  divertConsole();
  try {
    const { default: exported } = await load(file);
    if (exported === undefined) {
      throw new Error('It has no default export. End it with: export default defineConfig({ jobs: [...] })');
    }
    return { file, folder, config: anchored(defineConfig(exported as Config), folder) };
  } catch (error) {
    throw new UsageError(`${file} cannot be loaded. ${messageOf(error).split('\nRequire stack')[0]}`, { cause: error });
  }
}

async function load(file: string): Promise<{ default?: unknown }> {
  if (file.endsWith('.mjs')) return import(pathToFileURL(file).href);
  const { createJiti } = await import('jiti');
  return createJiti(file, { interopDefault: false, nativeModules: ['durable-ptc'] }).import(file);
}

/** Paths in a config are relative to its file. */
function anchored(config: Config, folder: string): Config {
  const at = (path: string | undefined) => path && resolve(folder, path);
  const jobs = config.jobs.map(({ pinned, schedule, ...job }) => ({
    ...job,
    pinned: at(pinned),
    schedule: schedule && { ...schedule, pinned: at(schedule.pinned) },
  }));
  return { ...config, jobs, workflowsPath: at(config.workflowsPath) };
}
