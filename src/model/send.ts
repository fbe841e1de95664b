import type { BetaMessage, MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { callWindowOf, deadlineMarginOf } from '../definitions/config.js';
import type { Workshop } from '../engine/context.js';
import type { StartedRun } from '../journal/run-state.js';
import { timeToAnswer } from './deadline.js';
import { Meter } from './usage-meter.js';

export type Exchange =
  /** `deadline` is on the `performance.now()` clock. */
  { message: BetaMessage; deadline: number } | { error: unknown; connected: boolean };

/** Sends one request, once, and charges the run for it. */
export async function ask(
  shop: Workshop,
  run: StartedRun,
  request: MessageCreateParamsBase,
  signal: AbortSignal,
): Promise<Exchange> {
  const callWindow = callWindowOf(shop.config);
  // A container does not outlive a longer silence.
  const timeout = Math.max(callWindow * 1.25, 15_000);
  const bill = new Meter(shop, run);
  const client = await shop.anthropic();
  let head: { at: number; date: string | null } | undefined;

  try {
    const options = { signal, maxRetries: 0, timeout, streamIdleTimeout: timeout };
    const stream = client.beta.messages.stream(request, { ...options, openTelemetry: { conversationId: run.id } });
    bill.follow(stream);
    stream.on('connect', () => {
      head = { at: performance.now(), date: stream.response?.headers.get('date') ?? null };
    });
    const { parsed_output: _, ...message } = await stream.finalMessage();
    const now = performance.now();
    const timing = {
      expiresAt: message.container?.expires_at,
      date: head?.date ?? null,
      streamedMs: now - (head?.at ?? now),
    };
    return { message, deadline: now + timeToAnswer({ callWindow, margin: deadlineMarginOf(shop.config), ...timing }) };
  } catch (error) {
    return { error, connected: head !== undefined };
  } finally {
    await bill.close();
  }
}
