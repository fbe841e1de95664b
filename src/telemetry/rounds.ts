import { log } from '@temporalio/activity';
import type { StartedRun } from '../journal/run-state.js';
import type { Exchange } from '../model/send.js';
import { time } from './metrics.js';

/** Logs and measures one request. Only ids, numbers and the API's own codes are taken from it. */
export async function observeRound(run: StartedRun, send: () => Promise<Exchange>): Promise<Exchange> {
  const { job, position, msLeft } = run;
  if (msLeft !== null) time('reply_time_left_seconds', { job }, msLeft);
  const sentAt = performance.now();
  const exchange = await send();
  const ms = Math.round(performance.now() - sentAt);

  const message = 'message' in exchange ? exchange.message : undefined;
  const outcome = 'error' in exchange ? String(Object(exchange.error).status ?? 'interrupted') : 'ok';
  time('request_seconds', { job, model: run.plan.model, outcome }, ms);
  log[message ? 'info' : 'warn'](message ? 'Round finished' : 'An API request failed', {
    run: run.id,
    job,
    round: position.rounds + 1,
    container: message?.container?.id ?? position.container,
    outcome,
    stopReason: message?.stop_reason,
    ms,
    msLeft: msLeft === null ? undefined : Math.round(msLeft),
  });
  return exchange;
}
