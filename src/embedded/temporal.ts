import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { minimalEnvironment, startChildServer } from './child-server.js';
import { findFreePort } from './ports.js';

type TemporalOptions = { program: string; directory: string; port: number; uiPort: number };

const DYNAMIC_CONFIG = {
  // This sends an activity straight to the worker that scheduled it.
  'system.enableActivityEagerExecution': true,
  // The default, 20 polls a second, puts 50 ms between one task and the next.
  'history.transferProcessorMaxPollRPS': 1000,
  // By default no timer fires in under a second, which slows short sleeps and retry delays.
  'history.timerProcessorMaxTimeShift': '10ms',
  'history.timerProcessorMaxPollRPS': 1000,
  // By default a workflow task's timeout grows, up to ten minutes, each time a worker dies while running it.
  // A limit of 20 s still gives an overloaded worker extra time to replay a history.
  'history.workflowTaskRetryMaxInterval': '20s',
  // One machine gains nothing from partitions, and forwarding tasks between them takes time.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'frontend.enableServerVersionCheck': false,
};

/** In newer releases the UI fetches news from temporal.io unless this flag is set. Older releases reject the flag. */
const DISABLE_NEWS_FLAG = '--ui-disable-news-fetch';

/** Starts Temporal's dev server on the folder's workflow history, and waits until its default namespace responds. */
export async function startTemporal({ program, directory, port, uiPort }: TemporalOptions) {
  const dataFolder = resolve(directory, 'temporal');
  // The server creates its tables only if history.db is absent, so a file from an unfinished first start is deleted.
  const unfinishedMarker = join(dataFolder, 'unfinished');
  if (existsSync(unfinishedMarker)) rmSync(dataFolder, { recursive: true });
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  if (!existsSync(join(dataFolder, 'history.db'))) writeFileSync(unfinishedMarker, '');

  const help = await promisify(execFile)(program, ['server', 'start-dev', '--help'], { env: minimalEnvironment() });
  const httpPort = await findFreePort();
  const server = await startChildServer({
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
      ...(help.stdout.includes(DISABLE_NEWS_FLAG) ? [DISABLE_NEWS_FLAG] : []),
      ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
    ],
    directory: dataFolder,
    log: `${dataFolder}.log`,
    // Everything the server has acknowledged is already in SQLite, so a graceful stop would only be a second slower.
    stopSignal: 'KILL',
    // The API responds almost a second before the server prints that it has started, and before its UI works.
    isReady: () => respondsOk(`http://127.0.0.1:${httpPort}/api/v1/namespaces/default`),
  });
  rmSync(unfinishedMarker, { force: true });
  return { ...server, address: `127.0.0.1:${port}`, uiUrl: `http://127.0.0.1:${uiPort}` };
}

function respondsOk(url: string): Promise<boolean> {
  return new Promise((done) => {
    get(url, { agent: false, signal: AbortSignal.timeout(5000) }, (response) =>
      done(response.resume().statusCode === 200),
    ).on('error', () => done(false));
  });
}
