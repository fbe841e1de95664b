import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CLI_PATH = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
export const CONFIG_PATH = fileURLToPath(new URL('./durable-ptc.config.mjs', import.meta.url));

/** Runs a `durable-ptc` command, and times it from the start of its process to its exit. */
export async function timeCommand(env, args, config = CONFIG_PATH) {
  const startedAt = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, [CLI_PATH, ...args, '--config', config], { env });
  return { startedAt, ms: performance.now() - startedAt, stdout };
}

/** Starts `durable-ptc worker`. The promise that `kill` returns resolves when the process has exited. */
export function spawnWorker(env, configUrl) {
  const args = [CLI_PATH, 'worker', '--config', fileURLToPath(configUrl), '--log-level', 'error'];
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(child, 'exit');
  return { pid: child.pid, kill: (signal) => child.kill(signal) && exited };
}
