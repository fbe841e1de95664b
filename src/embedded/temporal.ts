import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join, resolve } from 'node:path';
import { type Server, startTethered } from './tethered.js';

export interface Temporal extends Server {
  address: string;
  uiUrl: string;
}

const DYNAMIC_CONFIG = {
  // An activity goes straight back to the worker that scheduled it.
  'system.enableActivityEagerExecution': true,
  // The default, 20 polls a second, puts 50 ms between one task and the next.
  'history.transferProcessorMaxPollRPS': 1000,
  'frontend.enableServerVersionCheck': false,
};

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

  const { pid, exited, stop, output, until } = await startTethered({
    name: 'Temporal',
    command: [
      program,
      'server',
      'start-dev',
      '--ip=127.0.0.1',
      `--port=${port}`,
      `--ui-port=${uiPort}`,
      '--db-filename=history.db',
      '--sqlite-pragma=journal_mode=WAL',
      '--log-level=error',
      ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
    ],
    directory: data,
    log: `${data}.log`,
    // All that it has acknowledged is in SQLite already, and a graceful stop only adds a second of waiting.
    stopSignal: 'KILL',
  });
  const uiUrl = `http://127.0.0.1:${uiPort}`;
  // It prints the UI's address once it holds its ports. Until then an answer could be another server's.
  await until(() => new RegExp(`UI: +http://\\S+:${uiPort}`).test(output()));
  await until(() => answers(`${uiUrl}/api/v1/namespaces/default`));
  rmSync(unfinished, { force: true });
  return { pid, exited, stop, address: `127.0.0.1:${port}`, uiUrl };
}

function answers(url: string): Promise<boolean> {
  return new Promise((settle) => {
    get(url, { agent: false, signal: AbortSignal.timeout(5000) }, (response) =>
      settle(response.resume().statusCode === 200),
    ).on('error', () => settle(false));
  });
}
