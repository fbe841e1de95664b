import { UsageError } from '../base/errors.js';
import type { Client } from '../client/client.js';
import type { WaitOptions } from '../client/wait.js';
import { type Batch, isBatch } from '../definitions/batch.js';
import { hasEnded, type Run } from '../definitions/run.js';
import { checkResultsPath, writeResults } from '../items/index.js';
import { EXIT_STATUS } from './exit-status.js';
import { renderProgress, renderRun } from './render.js';
import { renderBatch, renderBatchProgress } from './render-batch.js';
import { shellQuote } from './render-text.js';
import { renderWaiting } from './render-waiting.js';
import {
  createInterruptSignal,
  createProgressPrinter,
  type GlobalOptions,
  print,
  printNotice,
  reportInterrupt,
  showLiveLine,
} from './terminal.js';
import { type Workspace, withInProcessWorker } from './workspace.js';

export interface FollowOptions extends GlobalOptions {
  /** The file to write a batch's results to. */
  out?: string;
  detach?: boolean;
}

export function printRunOrBatch(options: GlobalOptions, target: Run | Batch): void {
  print(options, target, () => (isBatch(target) ? renderBatch(target) : renderRun(target)));
}

/** Throws if `--out` could not be written, so that a command can fail before it starts any work. */
export function checkOutOption({ out }: FollowOptions, target?: Run | Batch): void {
  if (out === undefined) return;
  if (target && !isBatch(target)) throw new UsageError(`--out is for a batch, and "${target.id}" is a run.`);
  checkResultsPath(out);
}

/** Shows the progress of a run or batch until it ends, and prints the result. With `detach`, prints it at once. */
export async function follow(workspace: Workspace, options: FollowOptions, id: string): Promise<void> {
  const { client } = workspace;
  const outputResult = async (result: Run | Batch) => {
    if (options.out !== undefined) await writeResults(options.out, client.results(id));
    printRunOrBatch(options, result);
    process.exitCode = EXIT_STATUS[result.status];
  };
  const target = await client.find(id);
  checkOutOption(options, target);
  if (options.detach || hasEnded(target.status)) return outputResult(target);

  const signal = createInterruptSignal();
  await withInProcessWorker(workspace, async () => {
    try {
      await outputResult(await waitWithProgress(client, target, signal));
    } catch (error) {
      showLiveLine('');
      const outFlag = options.out === undefined ? '' : ` --out ${shellQuote(options.out)}`;
      const hint = `Follow it again with: durable-ptc wait ${shellQuote(id)}${outFlag}`;
      reportInterrupt(error, signal, `The ${isBatch(target) ? 'batch' : 'run'} is not cancelled. ${hint}`);
      if (options.json) printRunOrBatch(options, await client.find(id));
    }
  });
}

export async function waitForEnd(client: Client, target: Run | Batch, options: WaitOptions<Run | Batch>) {
  return isBatch(target) ? client.waitForBatch(target.id, options) : client.wait(target.id, options);
}

/** Waits for a run or batch to end. Meanwhile, shows its progress and each call that starts to wait for a person. */
export function waitWithProgress(client: Client, target: Run | Batch, signal: AbortSignal): Promise<Run | Batch> {
  const showProgress = createProgressPrinter();
  const isTty = process.stderr.isTTY === true;
  const announced = new Set<string>();
  const onProgress = (state: Run | Batch) => {
    for (const call of state.waiting) {
      const key = `${call.call} ${call.reason}`;
      if (!announced.has(key)) printNotice(renderWaiting(call));
      announced.add(key);
    }
    showProgress(isBatch(state) ? renderBatchProgress(state, isTty) : renderProgress(state, isTty) || state.status);
  };
  return waitForEnd(client, target, { signal, onProgress });
}
