import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readFileSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { EmbeddedError, getLastLines } from './error.js';

export interface Server {
  pid: number;
  /** Resolves when the process has exited, for whatever reason. */
  exited: Promise<void>;
  stop(): Promise<void>;
}

interface ChildServerOptions {
  name: string;
  command: string[];
  directory: string;
  log: string;
  stopSignal: 'INT' | 'KILL';
  /** This is polled until it returns true. `exitCode` is null while the process runs. */
  isReady(child: { pid?: number; exitCode: number | null }): boolean | Promise<boolean>;
}

const MAX_LOG_BYTES = 10_000_000;
const START_TIMEOUT_MS = 300_000;

// This shell script starts a watchdog and then runs the command. The watchdog waits for our end of a pipe to close,
// which happens even after `kill -9`, and then signals its own process group. A group's id is not reused while the
// group has a member, so the signal cannot reach an unrelated process.
const WATCHDOG_SCRIPT = '( (read -r _ <&3; kill -s "$0" 0) & ); exec "$@" 3<&-';

/** The servers must not inherit the user's keys, or PG* and TEMPORAL_* settings that are meant for other servers. */
export function minimalEnvironment(): NodeJS.ProcessEnv {
  const { PATH, HOME, TMPDIR, LD_LIBRARY_PATH } = process.env;
  return { PATH, HOME, TMPDIR, LD_LIBRARY_PATH, LC_ALL: 'C', TZ: 'UTC' };
}

/**
 * Starts a program and waits until it is ready. The terminal's Ctrl-C does not reach the program, and it cannot
 * outlive this process. If it exits or times out before it is ready, this throws with the last lines of its log.
 */
export async function startChildServer(options: ChildServerOptions): Promise<Server> {
  const { name, command, directory, log, stopSignal, isReady } = options;
  const logSize = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
  const logFd = openSync(log, logSize > MAX_LOG_BYTES ? 'w' : 'a', 0o600);
  const logStart = fstatSync(logFd).size;
  const child = spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT, stopSignal, ...command], {
    cwd: directory,
    env: minimalEnvironment(),
    detached: true,
    stdio: ['ignore', logFd, logFd, 'pipe'],
  });
  closeSync(logFd);
  await once(child, 'spawn');

  let running = true;
  child.on('exit', () => {
    running = false;
    const watchdogPipe = child.stdio[3];
    if (watchdogPipe instanceof Socket) watchdogPipe.on('error', () => {}).end();
  });
  // Unlike 'exit', the 'close' event also waits for the watchdog.
  const exited = new Promise<void>((resolve) => child.on('close', () => resolve()));
  const stop = () => {
    child.kill(`SIG${stopSignal}`);
    return exited;
  };

  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!(await isReady(child))) {
    if (!running || performance.now() > deadline) {
      await stop();
      const output = readFileSync(log).subarray(logStart).toString();
      throw new EmbeddedError(`${name} did not start. Its log, ${log}, ends:\n${getLastLines(output)}`);
    }
    await sleep(10);
  }
  return { pid: Number(child.pid), exited, stop };
}
