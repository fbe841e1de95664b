import type { LogLevel } from '@temporalio/worker';
import { taskQueuesOf } from '../../definitions/config.js';
import { locateServices } from '../../services.js';
import { createLogger, type LogFormat } from '../../worker/logs.js';
import { openWorker } from '../../worker/worker.js';
import { hasCredentials, NO_KEY } from '../credentials.js';
import { loadProject } from '../project.js';
import { confirm, type GlobalOptions, interruptSignal, print, printNotice } from '../terminal.js';

interface Options extends GlobalOptions {
  taskQueue?: string[];
  logLevel: Lowercase<LogLevel>;
  logFormat?: LogFormat;
  metrics?: string;
  health?: string;
}

export default async function worker(options: Options): Promise<void> {
  const { config, folder } = await loadProject(options);
  const { taskQueue: taskQueues = taskQueuesOf(config), metrics, health } = options;
  const logFormat = options.logFormat ?? (process.stderr.isTTY ? 'text' : 'json');
  const logLevel = options.logLevel.toUpperCase() as LogLevel;
  // A log collector gets nothing but JSON. The few remarks about the process itself come at every level.
  const remarks = createLogger({ logLevel: 'INFO', logFormat });
  const notify = logFormat === 'json' ? (line: string) => remarks.info(line) : printNotice;
  if (!(await hasCredentials(config))) notify(`${NO_KEY} Until then, only pinned scripts can run.`);

  const { endpoints, embedded, release } = await locateServices({
    project: folder,
    jobs: config.jobs,
    notify,
    confirm,
  });
  try {
    // `dev`, which starts its worker with a channel, has said so already.
    if (embedded && !process.send) notify(`Using the embedded PostgreSQL and Temporal in ${embedded.directory}`);
    const opened = await openWorker(config, endpoints, { taskQueues, logLevel, logFormat, metrics, health });
    interruptSignal().addEventListener('abort', () =>
      notify('Letting in-flight work finish. A second signal stops it at once.'),
    );
    // Under `dev`, this says that it has gone.
    const leave = () => opened.stop().catch(() => {});
    if (process.connected === false) leave();
    else process.once('disconnect', leave);
    const running = opened.run();
    notify(`Worker ready, polling ${taskQueues.join(', ')}`);
    await running;
  } finally {
    await release();
  }
  print(options, { stopped: true }, () => 'The worker has stopped.');
}
