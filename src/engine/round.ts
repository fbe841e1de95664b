import type { BetaMessage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { activityInfo } from '@temporalio/activity';
import { tryAgain } from '../activities/supervised.js';
import { backoffMs } from '../calls/backoff.js';
import type { StartedRun } from '../journal/run-state.js';
import { markSent, setNotice, stopRun, unmarkSent } from '../journal/runs.js';
import { recordApiBackoff } from '../journal/slots.js';
import { classifyApiError, type Meaning, type Threading } from '../model/api-errors.js';
import { supportsThreads } from '../model/client.js';
import { saveFiles } from '../model/files.js';
import { requestOf } from '../model/request.js';
import { readResponse } from '../model/response.js';
import { ask } from '../model/send.js';
import { observeRound } from '../telemetry/rounds.js';
import { appendWithCalls } from './append.js';
import type { Workshop } from './context.js';
import { recover } from './recovery.js';

/** Sends the run's next request, and journals the response with its calls. */
export async function playRound(shop: Workshop, run: StartedRun, signal: AbortSignal): Promise<void> {
  const { journal } = shop;
  const { position } = run;
  const threads = position.threads && supportsThreads(await shop.anthropic());
  let threading: Threading = threads ? (position.thread ? 'continue' : 'create') : 'none';
  let [request, sentBefore] = await Promise.all([requestOf(journal, run, threading), markSent(journal, run.id, run.n)]);
  const paused = position.cells.length > 0;

  for (;;) {
    const exchange = await observeRound(run, () => ask(shop, run, request, signal));
    if ('message' in exchange) return record(shop, run, { ...exchange, threading, resent: paused && sentBefore });
    signal.throwIfAborted();

    const hasContainer = position.container !== null;
    const meaning = classifyApiError(exchange.error, {
      ...exchange,
      threading,
      hasContainer,
      paused,
      attempt: activityInfo().attempt,
    });
    switch (meaning.kind) {
      case 'resend':
        threading = meaning.threading;
        request = await requestOf(journal, run, threading);
        break;
      case 'recover':
        return recover(shop, run, meaning.reason);
      case 'fail':
        return stopRun(journal, run.id, { status: 'failed', error: meaning.reason });
      case 'retry':
        if (meaning.unread && !sentBefore) await unmarkSent(journal, run.id, run.n);
        return retry(shop, run, meaning);
    }
  }
}

interface Response {
  message: BetaMessage;
  deadline: number;
  threading: Threading;
  resent: boolean;
}

async function record(
  shop: Workshop,
  run: StartedRun,
  { message, deadline, threading, resent }: Response,
): Promise<void> {
  if (run.hasNotice) await setNotice(shop.journal, run.id, null);
  const entry = run.n + 1;
  const reading = readResponse(message, run.position, { entry, resent, local: run.plan.execution === 'local' });
  if (reading.kind === 'lost') return recover(shop, run, reading.reason);

  // First, so that no crash leaves a journaled response without its files.
  await saveFiles(shop, run.id, message);
  const { calls, halted, changes } = reading;
  const threads = threading !== 'none';
  await appendWithCalls(
    shop,
    run,
    { kind: 'response', message, halted: halted || undefined },
    { ...changes, threads, thread: threads ? { id: message.id, entry } : null },
    calls,
    calls.some(({ cell }) => cell !== null) ? deadline : undefined,
  );
}

/** A stated delay holds back the whole fleet, and the workflow sleeps it out. Any other is Temporal's to keep. */
async function retry(
  { journal, config }: Workshop,
  run: StartedRun,
  { reason, afterMs }: Extract<Meaning, { kind: 'retry' }>,
): Promise<void> {
  await setNotice(journal, run.id, reason);
  if (afterMs === undefined) throw tryAgain('The API request failed.', backoffMs(config, activityInfo().attempt));
  // While a paused container is being turned away, nothing that could wait competes with it.
  const othersMs = run.position.cells.length > 0 ? afterMs + Math.min(afterMs + 1000, 10_000) : afterMs + 250;
  await recordApiBackoff(journal, run.plan.model, afterMs, othersMs);
}
