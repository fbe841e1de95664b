import type { BetaMessage, MessageCreateParamsBase } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { callWindowOf, marginOf } from '../../definitions/config.js';
import type { Underway } from '../run/next-move.js';
import type { Workshop } from '../workshop.js';
import { timeToAnswer } from './deadline.js';
import { meter } from './meter.js';

export type Exchange =
  /** `deadline` is on the `performance.now()` clock. */
  { message: BetaMessage; deadline: number } | { error: unknown; connected: boolean };

/** A response that is over by then is charged once. */
const EARLY_CHARGE_MS = 200;

/** Sends one request, once, and charges the run for it. */
export async function ask(
  shop: Workshop,
  run: Underway,
  request: MessageCreateParamsBase,
  signal: AbortSignal,
): Promise<Exchange> {
  const callWindow = callWindowOf(shop.config);
  // A container does not outlive a longer silence.
  const timeout = Math.max(callWindow * 1.25, 15_000);
  const charge = meter(shop, run);
  const client = await shop.anthropic();
  let head: { at: number; date: string | null } | undefined;
  let usage: BetaMessage['usage'] | undefined;
  let earlyCharge: NodeJS.Timeout | undefined;

  try {
    const stream = client.beta.messages.stream(request, { signal, maxRetries: 0, timeout, streamIdleTimeout: timeout });
    stream.on('connect', () => {
      head = { at: performance.now(), date: stream.response?.headers.get('date') ?? null };
    });
    stream.once('streamEvent', (_, snapshot) => {
      // The SDK updates this object as the stream goes on.
      usage = snapshot.usage;
      earlyCharge = setTimeout(() => charge(snapshot.usage).catch(() => {}), EARLY_CHARGE_MS);
    });
    const { parsed_output: _, ...message } = await stream.finalMessage();
    const now = performance.now();
    const timing = {
      expiresAt: message.container?.expires_at,
      date: head?.date ?? null,
      streamedMs: now - (head?.at ?? now),
    };
    return { message, deadline: now + timeToAnswer({ callWindow, margin: marginOf(shop.config), ...timing }) };
  } catch (error) {
    return { error, connected: head !== undefined };
  } finally {
    clearTimeout(earlyCharge);
    if (usage) await charge(usage);
  }
}
