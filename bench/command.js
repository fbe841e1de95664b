import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
export const CONFIG = fileURLToPath(new URL('./durable-ptc.config.mjs', import.meta.url));

/** Times `durable-ptc` from the start of its process to the end. */
export async function command(env, args, config = CONFIG) {
  const began = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, [MAIN, ...args, '--config', config], { env });
  return { began, ms: performance.now() - began, stdout };
}
