import type { BetaMessageStream } from '@anthropic-ai/sdk/lib/BetaMessageStream';
import { log } from '@temporalio/activity';
import type { Usage } from '../definitions/run.js';
import type { Workshop } from '../engine/context.js';
import type { StartedRun } from '../journal/run-state.js';
import { addUsage } from '../journal/runs.js';
import { count } from '../telemetry/metrics.js';
import { type BilledUsage, priceUsage } from './prices.js';

/** A response that is over by the first of these is charged once. */
const CHARGE_AFTER_MS = { first: 200, next: 5000 };
/** The API counts output only at a response's end. Until then, it is estimated from what has arrived. */
const CHARACTERS_A_TOKEN = 4;

const TOKENS = {
  inputTokens: 'input',
  outputTokens: 'output',
  cacheReadTokens: 'cache_read',
  cacheWriteTokens: 'cache_write',
} as const;

/** Charges a run for one attempt while it streams, so that a cut stream or a crash still counts. */
export class Meter {
  readonly #shop: Workshop;
  readonly #run: StartedRun;
  #reported?: BilledUsage;
  #uncounted = 0;
  #charged: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 0 };
  #timer?: NodeJS.Timeout;
  #last = Promise.resolve();

  constructor(shop: Workshop, run: StartedRun) {
    this.#shop = shop;
    this.#run = run;
  }

  follow(stream: BetaMessageStream<unknown>): void {
    stream.on('streamEvent', (event, { usage }) => {
      this.#reported = usage;
      if (event.type === 'message_start') this.#chargeIn(CHARGE_AFTER_MS.first);
      if (event.type === 'message_delta') this.#uncounted = 0;
      if (event.type === 'content_block_delta') {
        const { text, thinking, partial_json } = Object(event.delta);
        this.#uncounted += (text ?? thinking ?? partial_json ?? '').length;
      }
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#last;
    await this.#chargeRest();

    const { id, job, plan, costUsd: before } = this.#run;
    const { costUsd } = this.#charged;
    const tags = { job, model: plan.model };
    for (const [field, kind] of Object.entries(TOKENS)) {
      count('tokens_total', { ...tags, kind }, this.#charged[field as keyof typeof TOKENS]);
    }
    if (costUsd !== null) count('cost_microusd_total', tags, Math.round(costUsd * 1e6));
    else if (before !== null) log.warn('The price is unknown, so no dollar limit holds', { run: id, ...tags });
  }

  #chargeIn(ms: number): void {
    this.#timer = setTimeout(() => {
      // A charge that fails is made up by the next.
      this.#last = this.#last.then(() => this.#chargeRest()).catch(() => {});
      this.#chargeIn(CHARGE_AFTER_MS.next);
    }, ms);
  }

  async #chargeRest(): Promise<void> {
    if (!this.#reported) return;
    const { id, plan, settings } = this.#run;
    const output_tokens = (this.#reported.output_tokens ?? 0) + Math.floor(this.#uncounted / CHARACTERS_A_TOKEN);
    const billed = { ...this.#reported, output_tokens, speed: this.#reported.speed ?? settings.params.speed };
    // A pause that only ran Python has no usage, and so no cost at any price.
    if (!Object.values(billed).some((value) => Number(value) > 0) && !billed.iterations?.length) return;
    const usage = await priceUsage(billed, plan.model, this.#shop.config);

    const rest = { ...usage, costUsd: usage.costUsd === null ? null : usage.costUsd - (this.#charged.costUsd ?? 0) };
    for (const field of Object.keys(TOKENS) as (keyof typeof TOKENS)[]) rest[field] -= this.#charged[field];
    if (!Object.values(rest).some(Boolean)) return;
    await addUsage(this.#shop.journal, id, rest);
    this.#charged = usage;
  }
}
