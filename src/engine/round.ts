import { RetryableError } from '../base/retry.js';
import { retryDelayMs } from '../calls/retries.js';
import { recordApiBackoff } from '../journal/backoffs.js';
import type { Sql } from '../journal/journal.js';
import type { StartedRun } from '../journal/run-state.js';
import { markSent, setNotice, stopRun, unmarkSent } from '../journal/runs.js';
import type { ApiErrorAction, Threading } from '../model/api-errors.js';
import { classifyApiError } from '../model/api-errors.js';
import { supportsThreads } from '../model/client.js';
import { saveFiles } from '../model/files.js';
import { buildRequest, checkRequestSize } from '../model/request.js';
import { parseResponse } from '../model/response.js';
import type { ApiResponse } from '../model/send.js';
import { sendRequest } from '../model/send.js';
import { appendWithCalls } from './append.js';
import type { WorkerContext } from './context.js';
import { recover } from './recovery.js';
import { readMessages } from './transcript.js';

/** Sends the run's next request. Journals the response with its calls, or acts on the API's error. */
export async function runRound(context: WorkerContext, run: StartedRun): Promise<void> {
  const { journal, attempt } = context;
  const { position } = run;
  const useThreads = position.threads && supportsThreads(await context.anthropic());
  let threading: Threading = useThreads ? (position.thread ? 'continue' : 'create') : 'none';
  let [request, resent] = await Promise.all([readRequest(journal, run, threading), markSent(journal, run.id, run.n)]);
  const paused = position.cells.length > 0;
  const hasContainer = position.container !== null;

  for (;;) {
    const result = await sendRequest(context, run, request);
    if ('message' in result) return recordResponse(context, run, result, threading, paused && resent);
    context.signal.throwIfAborted();
    const action = classifyApiError(result.error, { ...result, threading, hasContainer, paused, attempt });
    switch (action.kind) {
      case 'resend':
        threading = action.threading;
        request = await readRequest(journal, run, threading);
        break;
      case 'recover':
        return recover(context, run, action.reason);
      case 'fail':
        return stopRun(journal, run.id, { status: 'failed', error: action.reason });
      case 'retry':
        if (action.unprocessed && !resent) await unmarkSent(journal, run.id, run.n);
        return retryLater(context, run, action);
    }
  }
}

async function readRequest(sql: Sql, run: StartedRun, threading: Threading) {
  // Checked before the results are read, so that too many are never loaded into memory.
  checkRequestSize(run.resultBytes);
  const from = threading === 'continue' ? run.position.thread?.entry : undefined;
  return buildRequest(run, await readMessages(sql, run.id, from, run.n), threading);
}

async function recordResponse(
  context: WorkerContext,
  run: StartedRun,
  { message, deadline }: ApiResponse,
  threading: Threading,
  resent: boolean,
): Promise<void> {
  if (run.hasNotice) await setNotice(context.journal, run.id, null);
  const entry = run.n + 1;
  const parsed = parseResponse(message, run.position, { entry, resent, local: run.plan.execution === 'local' });
  if (parsed.kind === 'lost') return recover(context, run, parsed.reason);
  // The files come first, so that a crash cannot leave a journalled response without them.
  await saveFiles(context, run.id, message);
  const { calls, halted } = parsed;
  const threads = threading !== 'none';
  const body = { kind: 'response', message, halted: halted || undefined } as const;
  const changes = { ...parsed.changes, threads, thread: threads ? { id: message.id, entry } : null };
  const cellIsPaused = calls.some(({ cell }) => cell !== null);
  await appendWithCalls(context, run, body, changes, calls, cellIsPaused ? deadline : undefined);
}

/** If the API named a delay, all workers back off for that long. Otherwise Temporal retries this activity. */
async function retryLater(
  { journal, config, attempt }: WorkerContext,
  run: StartedRun,
  { reason, afterMs }: ApiErrorAction & { kind: 'retry' },
): Promise<void> {
  await setNotice(journal, run.id, reason);
  if (afterMs === undefined) throw new RetryableError('The API request failed.', retryDelayMs(config, attempt));
  // Replies to paused cells have a deadline, so other requests back off for longer and let them go first.
  const othersMs = run.position.cells.length > 0 ? afterMs + Math.min(afterMs + 1000, 10_000) : afterMs + 250;
  await recordApiBackoff(journal, run.plan.model, afterMs, othersMs);
}
