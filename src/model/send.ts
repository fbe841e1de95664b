import type { BetaMessage, MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { getCallWindowMs, getDeadlineMarginMs } from '../definitions/config.js';
import type { StartedRun } from '../journal/run-state.js';
import type { ModelContext } from './context.js';
import { msUntilDeadline } from './deadline.js';
import { UsageMeter } from './usage-meter.js';

export interface ApiResponse {
  message: BetaMessage;
  /** The deadline of the response's pause, on the `performance.now()` clock. */
  deadline: number;
}

/** `connected` says whether the response had started to arrive. */
type SendResult = ApiResponse | { error: unknown; connected: boolean };

/** Sends one request, without retries. Logs and metrics get only ids, numbers and the API's own codes. */
export async function sendRequest(
  context: ModelContext,
  run: StartedRun,
  request: MessageCreateParamsBase,
): Promise<SendResult> {
  const { log, metrics } = context;
  const { job, position, msLeft } = run;
  if (msLeft !== null) metrics.time('reply_time_left_seconds', { job }, msLeft);
  const sentAt = performance.now();
  const result = await streamResponse(context, run, request);
  const ms = Math.round(performance.now() - sentAt);

  const message = 'message' in result ? result.message : undefined;
  const outcome = 'error' in result ? String(Object(result.error).status ?? 'interrupted') : 'ok';
  metrics.time('request_seconds', { job, model: run.plan.model, outcome }, ms);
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
  return result;
}

async function streamResponse(context: ModelContext, run: StartedRun, request: MessageCreateParamsBase) {
  const callWindow = getCallWindowMs(context.config);
  // There is no point in waiting longer for data, because the container would have expired.
  const timeout = Math.max(callWindow * 1.25, 15_000);
  const meter = new UsageMeter(context, run);
  const client = await context.anthropic();
  let headers: { receivedAt: number; date: string | null } | undefined;
  try {
    const options = { signal: context.signal, maxRetries: 0, timeout, streamIdleTimeout: timeout };
    const stream = client.beta.messages.stream(request, { ...options, openTelemetry: { conversationId: run.id } });
    meter.follow(stream);
    stream.on('connect', () => {
      headers = { receivedAt: performance.now(), date: stream.response?.headers.get('date') ?? null };
    });
    const { parsed_output: _, ...message } = await stream.finalMessage();
    const now = performance.now();
    const msLeft = msUntilDeadline({
      callWindow,
      margin: getDeadlineMarginMs(context.config),
      expiresAt: message.container?.expires_at,
      date: headers?.date ?? null,
      streamedMs: now - (headers?.receivedAt ?? now),
    });
    return { message, deadline: now + msLeft };
  } catch (error) {
    return { error, connected: headers !== undefined };
  } finally {
    await meter.close();
  }
}
