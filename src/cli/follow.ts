import type { Run } from '../definitions/run.js';
import { EXIT_STATUS, quoted, renderProgress, renderRun, renderWaiting } from './render.js';
import { type GlobalOptions, interruption, print, say, showLive } from './terminal.js';
import { type Workspace, withWorker } from './workspace.js';

/** Where stderr is no terminal, progress is a plain line, at most this often. */
const LINE_MS = 1000;

export function printRun(options: GlobalOptions, run: Run): void {
  print(options, run, renderRun);
  process.exitCode = EXIT_STATUS[run.status];
}

/** Shows a run's progress to its end, and prints it. */
export async function follow(workspace: Workspace, options: GlobalOptions, id: string): Promise<void> {
  const signal = interruption();
  const show = progressLine();
  const announced = new Set<string>();
  const onProgress = (run: Run) => {
    for (const call of run.waiting) {
      const key = `${call.call} ${call.reason}`;
      if (!announced.has(key)) say(renderWaiting(call));
      announced.add(key);
    }
    show(renderProgress(run, process.stderr.isTTY === true));
  };

  await withWorker(workspace, async () => {
    try {
      printRun(options, await workspace.client.wait(id, { signal, onProgress }));
    } catch (error) {
      if (!signal.aborted) throw error;
      showLive('');
      say(`The run is not cancelled. Follow it again with: durable-ptc wait ${quoted(id)}`);
      if (options.json) printRun(options, await workspace.client.status(id));
      process.exitCode = 130;
    }
  });
}

/** A line that is drawn over on a terminal, and printed when it changes anywhere else. */
export function progressLine(): (line: string) => void {
  if (process.stderr.isTTY) return showLive;
  let last = { line: '', at: Number.NEGATIVE_INFINITY };
  return (line) => {
    if (line === last.line || performance.now() - last.at < LINE_MS) return;
    last = { line, at: performance.now() };
    say(line);
  };
}
