import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { minimalEnvironment, type Server, startTethered } from './child-server.js';
import { freePort } from './ports.js';

export interface Temporal extends Server {
  address: string;
  uiUrl: string;
}

const DYNAMIC_CONFIG = {
  // An activity goes straight back to the worker that scheduled it.
  'system.enableActivityEagerExecution': true,
  // The default, 20 polls a second, puts 50 ms between one task and the next.
  'history.transferProcessorMaxPollRPS': 1000,
  // By default no timer fires in under a second, be it a short sleep or the delay before a retry.
  'history.timerProcessorMaxTimeShift': '10ms',
  'history.timerProcessorMaxPollRPS': 1000,
  // By default, each worker that dies in one workflow task makes the next wait longer, up to ten minutes.
  // Some lengthening stays, for a replay that a starved worker cannot finish in the usual time.
  'history.workflowTaskRetryMaxInterval': '20s',
  // One machine gains nothing from partitions, and forwarding tasks between them takes time.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'frontend.enableServerVersionCheck': false,
};

/** Newer releases have a UI that fetches news from temporal.io, and this flag. Older ones refuse the flag. */
const NO_NEWS = '--ui-disable-news-fetch';

/** Starts Temporal's dev server on the history in a folder, and waits until its default namespace answers. */
export async function startTemporal(options: {
  program: string;
  directory: string;
  port: number;
  uiPort: number;
}): Promise<Temporal> {
  const { program, port, uiPort } = options;
  const data = resolve(options.directory, 'temporal');
  // The server makes its tables only if the file is absent, so a file that it left half made has to go.
  const unfinished = join(data, 'unfinished');
  if (existsSync(unfinished)) rmSync(data, { recursive: true });
  mkdirSync(data, { recursive: true, mode: 0o700 });
  if (!existsSync(join(data, 'history.db'))) writeFileSync(unfinished, '');

  const { stdout } = await promisify(execFile)(program, ['server', 'start-dev', '--help'], {
    env: minimalEnvironment(),
  });
  const httpPort = await freePort();
  const { pid, exited, stop, until } = await startTethered({
    name: 'Temporal',
    command: [
      program,
      'server',
      'start-dev',
      '--ip=127.0.0.1',
      `--port=${port}`,
      `--ui-port=${uiPort}`,
      `--http-port=${httpPort}`,
      '--db-filename=history.db',
      '--sqlite-pragma=journal_mode=WAL',
      '--log-level=error',
      ...(stdout.includes(NO_NEWS) ? [NO_NEWS] : []),
      ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
    ],
    directory: data,
    log: `${data}.log`,
    // All that it has acknowledged is in SQLite already, and a graceful stop only adds a second of waiting.
    stopSignal: 'KILL',
  });
  // The API answers most of a second before the server prints that it has started, and before its UI works.
  await until(() => answers(`http://127.0.0.1:${httpPort}/api/v1/namespaces/default`));
  rmSync(unfinished, { force: true });
  return { pid, exited, stop, address: `127.0.0.1:${port}`, uiUrl: `http://127.0.0.1:${uiPort}` };
}

function answers(url: string): Promise<boolean> {
  return new Promise((settle) => {
    get(url, { agent: false, signal: AbortSignal.timeout(5000) }, (response) =>
      settle(response.resume().statusCode === 200),
    ).on('error', () => settle(false));
  });
}
