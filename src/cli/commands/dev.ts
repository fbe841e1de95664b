import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { watch } from 'chokidar';
import { messageOf } from '../../base/errors.js';
import { loadProject } from '../project.js';
import { createInterruptSignal, type GlobalOptions, print, printNotice } from '../terminal.js';
import { withWorkspace } from '../workspace.js';

const CLI_SCRIPT = fileURLToPath(new URL('../main.js', import.meta.url));
const SOURCE_FILE = /\.([cm]?[jt]s|py)$/;

export default async function dev(options: GlobalOptions): Promise<void> {
  const project = await loadProject(options);
  await withWorkspace(project, [], async ({ config, embedded, file, folder }) => {
    if (embedded) printNotice(`Temporal's UI is at ${embedded.uiUrl}`);
    if (config.jobs.some(({ schedule }) => schedule)) {
      printNotice('A new or changed schedule takes effect only after `durable-ptc schedule sync`.');
    }
    const signal = createInterruptSignal();
    const watcher = watch(folder, {
      ignoreInitial: true,
      ignored: (path, stats) =>
        /[\\/](node_modules|\.[^\\/]+)$/.test(path.slice(folder.length)) ||
        (stats?.isFile() === true && !SOURCE_FILE.test(path)),
    });
    await once(watcher, 'ready');

    // Node cannot unload a module, so each change starts a new worker process. Runs in flight survive the restart.
    while (!signal.aborted) {
      // If this process is killed, the IPC channel closes and the worker stops. The worker has its own process group,
      // so that Ctrl-C does not signal it twice.
      const worker = spawn(process.execPath, [CLI_SCRIPT, 'worker', '--config', file, '--log-format', 'text'], {
        stdio: ['ignore', 2, 2, 'ipc'],
        detached: true,
      });
      const exited = once(worker, 'exit').then(([code]) => {
        if (code) printNotice('No worker is running. Save a file to start it again.');
      });
      const change = await once(watcher, 'all', { signal }).catch((error) => {
        if (!signal.aborted) printNotice(`File changes may be missed (${messageOf(error)}). Restarting the worker.`);
      });
      if (change) printNotice(`${change[1]} changed. Restarting the worker.`);
      worker.kill('SIGTERM');
      await exited;
    }
    await watcher.close();
  });
  print(options, { stopped: true }, () => 'Stopped.');
}
