import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { watch } from 'chokidar';
import { messageOf } from '../../base/errors.js';
import { loadProject } from '../project.js';
import { type GlobalOptions, interruptSignal, print, printNotice } from '../terminal.js';
import { inWorkspace } from '../workspace.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const SOURCE = /\.([cm]?[jt]s|py)$/;

export default async function dev(options: GlobalOptions): Promise<void> {
  const project = await loadProject(options);
  await inWorkspace(project, [], async ({ config, embedded, file, folder }) => {
    if (embedded) printNotice(`Temporal's UI is at ${embedded.uiUrl}`);
    if (config.jobs.some(({ schedule }) => schedule)) {
      printNotice('A new or changed schedule takes effect only after `durable-ptc schedule sync`.');
    }
    const signal = interruptSignal();
    const watcher = watch(folder, {
      ignoreInitial: true,
      ignored: (path, stats) =>
        /[\\/](node_modules|\.[^\\/]+)$/.test(path.slice(folder.length)) ||
        (stats?.isFile() === true && !SOURCE.test(path)),
    });
    await once(watcher, 'ready');

    // A process of its own for each version, since Node cannot unload a module. Runs in flight survive the change.
    while (!signal.aborted) {
      // The channel closes if this process is killed, and the worker then stops. Its own group keeps Ctrl-C from coming twice.
      const worker = spawn(process.execPath, [MAIN, 'worker', '--config', file, '--log-format', 'text'], {
        stdio: ['ignore', 2, 2, 'ipc'],
        detached: true,
      });
      const exited = once(worker, 'exit').then(([code]) => {
        if (code) printNotice('No worker is running. Save a file to start it again.');
      });
      const change = await once(watcher, 'all', { signal }).catch((error) => {
        if (!signal.aborted) printNotice(`Changes may go unseen (${messageOf(error)}). Restarting the worker.`);
      });
      if (change) printNotice(`${change[1]} changed. Restarting the worker.`);
      worker.kill('SIGTERM');
      await exited;
    }
    await watcher.close();
  });
  print(options, { stopped: true }, () => 'Stopped.');
}
