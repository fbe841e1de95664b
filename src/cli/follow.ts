import { UsageError } from '../base/errors.js';
import { type Batch, isBatch } from '../definitions/batch.js';
import { hasEnded, type Run } from '../definitions/run.js';
import { checkResultsPath, writeResults } from '../items/index.js';
import { EXIT_STATUS, quoted, renderProgress, renderRun, renderWaiting } from './render.js';
import { renderBatch, renderBatchProgress } from './render-batch.js';
import { type GlobalOptions, interruptSignal, print, printNotice, progressLine, showLiveLine } from './terminal.js';
import { type Workspace, withWorker } from './workspace.js';

export interface FollowOptions extends GlobalOptions {
  /** Where a batch's results go. */
  out?: string;
  detach?: boolean;
}

export function render(subject: Run | Batch): string {
  return isBatch(subject) ? renderBatch(subject) : renderRun(subject);
}

function printRun(options: GlobalOptions, subject: Run | Batch): void {
  print(options, subject, render);
  process.exitCode = EXIT_STATUS[subject.status];
}

/** Refuses, before any work starts, an `--out` that could not be written. */
export function checkOut({ out }: FollowOptions, subject?: Run | Batch): void {
  if (out === undefined) return;
  if (subject && !isBatch(subject)) throw new UsageError(`--out is for a batch, and "${subject.id}" is a run.`);
  checkResultsPath(out);
}

/** Shows the progress of a run or a batch to its end, and prints it. With `detach`, prints it as it stands. */
export async function follow(workspace: Workspace, options: FollowOptions, id: string): Promise<void> {
  const { client } = workspace;
  const conclude = async (subject: Run | Batch) => {
    if (options.out !== undefined) await writeResults(options.out, client.results(id));
    printRun(options, subject);
  };
  const found = await client.find(id);
  checkOut(options, found);
  if (options.detach || hasEnded(found.status)) return conclude(found);

  const signal = interruptSignal();
  await withWorker(workspace, async () => {
    try {
      await conclude(await watch(workspace, found, signal));
    } catch (error) {
      if (!signal.aborted) throw error;
      showLiveLine('');
      const again = `durable-ptc wait ${quoted(id)}${options.out === undefined ? '' : ` --out ${quoted(options.out)}`}`;
      printNotice(`The ${isBatch(found) ? 'batch' : 'run'} is not cancelled. Follow it again with: ${again}`);
      if (options.json) printRun(options, await client.find(id));
      process.exitCode = 130;
    }
  });
}

/** Waits for the end, showing progress and each call that begins to wait for a person. */
export function watch({ client }: Workspace, subject: Run | Batch, signal: AbortSignal): Promise<Run | Batch> {
  const show = progressLine();
  const live = process.stderr.isTTY === true;
  const announced = new Set<string>();
  const onProgress = (now: Run | Batch) => {
    for (const call of now.waiting) {
      const key = `${call.call} ${call.reason}`;
      if (!announced.has(key)) printNotice(renderWaiting(call));
      announced.add(key);
    }
    show(isBatch(now) ? renderBatchProgress(now, live) : renderProgress(now, live) || now.status);
  };
  const how = { signal, onProgress };
  return isBatch(subject) ? client.waitForBatch(subject.id, how) : client.wait(subject.id, how);
}
