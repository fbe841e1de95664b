import { taskQueuesOf } from '../../definitions/config.js';
import { locateServices } from '../../services.js';
import { openWorker } from '../../worker/worker.js';
import { hasCredentials, NO_KEY } from '../credentials.js';
import { loadProject } from '../project.js';
import { confirm, type GlobalOptions, interruption, print, say } from '../terminal.js';

export default async function worker(options: GlobalOptions & { taskQueue?: string[] }): Promise<void> {
  const { config, folder } = await loadProject(options);
  const taskQueues = options.taskQueue ?? taskQueuesOf(config);
  if (!(await hasCredentials(config))) say(`${NO_KEY} Until then, only pinned scripts can run.`);

  const { endpoints, embedded, release } = await locateServices({
    project: folder,
    jobs: config.jobs,
    notify: say,
    confirm,
  });
  try {
    if (embedded) say(`Using the embedded PostgreSQL and Temporal in ${embedded.directory}`);
    const opened = await openWorker(config, endpoints, { taskQueues, logLevel: 'INFO' });
    interruption().addEventListener('abort', () =>
      say('Letting in-flight work finish. A second signal stops it at once.'),
    );
    // Under `dev`, this says that it has gone.
    process.once('disconnect', () => opened.stop().catch(() => {}));
    const running = opened.run();
    say(`Worker ready, polling ${taskQueues.join(', ')}`);
    await running;
  } finally {
    await release();
  }
  print(options, { stopped: true }, () => 'The worker has stopped.');
}
