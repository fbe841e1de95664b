import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readFileSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { EmbeddedError, lastLines } from './error.js';

export interface Server {
  pid: number;
  /** Settles when the process has gone, for whatever reason. */
  exited: Promise<void>;
  stop(): Promise<void>;
}

export interface Tethered extends Server {
  /** Waits for `ready`. If the process ends without it, throws with the last lines of its log. */
  until(ready: () => boolean | Promise<boolean>): Promise<void>;
  succeeded(): boolean;
}

const MAX_LOG_BYTES = 10_000_000;
const READY_WITHIN_MS = 300_000;

// A watcher waits for our end of a pipe to close, which even `kill -9` does, and then signals its own process group.
// A group's id is not reused while it has a member, so the signal cannot reach a stranger.
const TETHER = '( (read -r _ <&3; kill -s "$0" 0) & ); exec "$@" 3<&-';

/** The servers get none of the user's keys, nor PG* and TEMPORAL_* settings that are meant for other servers. */
export function minimalEnvironment(): NodeJS.ProcessEnv {
  const { PATH, HOME, TMPDIR, LD_LIBRARY_PATH } = process.env;
  return { PATH, HOME, TMPDIR, LD_LIBRARY_PATH, LC_ALL: 'C', TZ: 'UTC' };
}

/** Starts a program that the terminal's Ctrl-C does not reach, and that cannot outlive this process. */
export async function startTethered(options: {
  name: string;
  command: string[];
  directory: string;
  log: string;
  stopSignal: 'INT' | 'KILL';
}): Promise<Tethered> {
  const { name, command, directory, log, stopSignal } = options;
  const logSize = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
  const logFile = openSync(log, logSize > MAX_LOG_BYTES ? 'w' : 'a', 0o600);
  const logStart = fstatSync(logFile).size;
  const child = spawn('/bin/sh', ['-c', TETHER, stopSignal, ...command], {
    cwd: directory,
    env: minimalEnvironment(),
    detached: true,
    stdio: ['ignore', logFile, logFile, 'pipe'],
  });
  closeSync(logFile);
  await once(child, 'spawn');

  let running = true;
  child.on('exit', () => {
    running = false;
    const tether = child.stdio[3];
    if (tether instanceof Socket) tether.on('error', () => {}).end();
  });
  // 'close' waits for the watcher too.
  const exited = new Promise<void>((settle) => child.on('close', () => settle()));
  const output = () => readFileSync(log).subarray(logStart).toString();
  const stop = () => {
    child.kill(`SIG${stopSignal}`);
    return exited;
  };

  async function until(ready: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = performance.now() + READY_WITHIN_MS;
    while (!(await ready())) {
      if (!running || performance.now() > deadline) {
        await stop();
        throw new EmbeddedError(`${name} did not start. Its log, ${log}, ends:\n${lastLines(output())}`);
      }
      await sleep(10);
    }
  }

  return { pid: Number(child.pid), exited, stop, until, succeeded: () => !running && child.exitCode === 0 };
}
