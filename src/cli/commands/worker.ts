import type { LogLevel } from '@temporalio/worker';
import { listTaskQueues } from '../../definitions/config.js';
import { locateServices } from '../../services.js';
import { createLogger, type LogFormat } from '../../worker/logs.js';
import { openWorker } from '../../worker/worker.js';
import { hasCredentials, NO_API_KEY } from '../credentials.js';
import { loadProject } from '../project.js';
import { confirm, createInterruptSignal, type GlobalOptions, print, printNotice } from '../terminal.js';

interface Options extends GlobalOptions {
  taskQueue?: string[];
  logLevel: Lowercase<LogLevel>;
  logFormat?: LogFormat;
  metrics?: string;
  health?: string;
}

export default async function runWorker(options: Options): Promise<void> {
  const { config, folder: project } = await loadProject(options);
  const { taskQueue: taskQueues = listTaskQueues(config), metrics, health } = options;
  const logFormat = options.logFormat ?? (process.stderr.isTTY ? 'text' : 'json');
  const logLevel = options.logLevel.toUpperCase() as LogLevel;
  // A log collector expects every line to be JSON, including notices. Notices are printed at every log level.
  const noticeLogger = createLogger({ logLevel: 'INFO', logFormat });
  const notify = logFormat === 'json' ? (line: string) => noticeLogger.info(line) : printNotice;
  if (!(await hasCredentials(config))) notify(`${NO_API_KEY} Until then, only pinned scripts can run.`);

  const { endpoints, embedded, release } = await locateServices({ project, jobs: config.jobs, notify, confirm });
  try {
    // Only `dev` starts a worker with an IPC channel, and `dev` has already printed this notice.
    if (embedded && !process.send) notify(`Using the embedded PostgreSQL and Temporal in ${embedded.directory}`);
    const worker = await openWorker(config, endpoints, { taskQueues, logLevel, logFormat, metrics, health });
    createInterruptSignal().addEventListener('abort', () =>
      notify('Letting in-flight work finish. A second signal stops it at once.'),
    );
    // A closed IPC channel means that `dev` has exited, so the worker stops too.
    const stop = () => worker.stop().catch(() => {});
    if (process.connected === false) stop();
    else process.once('disconnect', stop);
    const running = worker.run();
    notify(`Worker ready, polling ${taskQueues.join(', ')}`);
    await running;
  } finally {
    await release();
  }
  print(options, { stopped: true }, () => 'The worker has stopped.');
}
