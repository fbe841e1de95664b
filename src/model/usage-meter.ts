import type { BetaMessageStream } from '@anthropic-ai/sdk/lib/BetaMessageStream';
import type { Usage } from '../definitions/run.js';
import type { StartedRun } from '../journal/run-state.js';
import { addUsage } from '../journal/runs.js';
import type { ModelContext } from './context.js';
import { type BilledUsage, priceUsage } from './prices.js';

/** When usage is journalled during a stream. A response that ends within the first delay needs only one write. */
const FLUSH_DELAY_MS = { first: 200, next: 5000 };
/** The API reports output tokens only at the end of a response. Until then, they are estimated from the text. */
const CHARACTERS_PER_TOKEN = 4;

/** The `kind` label of each token count in the metrics. */
const LABELS = {
  inputTokens: 'input',
  outputTokens: 'output',
  cacheReadTokens: 'cache_read',
  cacheWriteTokens: 'cache_write',
};
const TOKEN_FIELDS = Object.keys(LABELS) as (keyof typeof LABELS)[];

/** Journals a response's usage while it streams, so that it counts even if the stream breaks or the worker crashes. */
export class UsageMeter {
  #reported?: BilledUsage;
  #unreportedCharacters = 0;
  #journalled: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 0 };
  #timer?: NodeJS.Timeout;
  #flushing = Promise.resolve();

  constructor(
    private readonly context: ModelContext,
    private readonly run: StartedRun,
  ) {}

  follow(stream: BetaMessageStream<unknown>): void {
    stream.on('streamEvent', (event, { usage }) => {
      this.#reported = usage;
      if (event.type === 'message_start') this.#scheduleFlush(FLUSH_DELAY_MS.first);
      if (event.type === 'message_delta') this.#unreportedCharacters = 0;
      if (event.type === 'content_block_delta') {
        const { text, thinking, partial_json } = Object(event.delta);
        this.#unreportedCharacters += (text ?? thinking ?? partial_json ?? '').length;
      }
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#flushing;
    await this.#flush();

    const { id, job, plan, costUsd: previousCost } = this.run;
    const { log, metrics } = this.context;
    const usage = this.#journalled;
    const tags = { job, model: plan.model };
    for (const field of TOKEN_FIELDS) metrics.count('tokens_total', { ...tags, kind: LABELS[field] }, usage[field]);
    if (usage.costUsd !== null) metrics.count('cost_microusd_total', tags, Math.round(usage.costUsd * 1e6));
    else if (previousCost !== null) log.warn('The price is unknown, so no dollar limit holds', { run: id, ...tags });
  }

  #scheduleFlush(ms: number): void {
    this.#timer = setTimeout(() => {
      // If this flush fails, the next one includes its usage.
      this.#flushing = this.#flushing.then(() => this.#flush()).catch(() => {});
      this.#scheduleFlush(FLUSH_DELAY_MS.next);
    }, ms);
  }

  async #flush(): Promise<void> {
    if (!this.#reported) return;
    const { id, plan, settings } = this.run;
    const output_tokens =
      (this.#reported.output_tokens ?? 0) + Math.floor(this.#unreportedCharacters / CHARACTERS_PER_TOKEN);
    const billed = { ...this.#reported, output_tokens, speed: this.#reported.speed ?? settings.params.speed };
    // A response in which only Python ran has no usage, so it costs nothing even if the price is unknown.
    if (!Object.values(billed).some((value) => Number(value) > 0) && !billed.iterations?.length) return;
    const usage = await priceUsage(billed, plan.model, this.context.config);

    const increase = { ...usage };
    if (increase.costUsd !== null) increase.costUsd -= this.#journalled.costUsd ?? 0;
    for (const field of TOKEN_FIELDS) increase[field] -= this.#journalled[field];
    if (!Object.values(increase).some(Boolean)) return;
    await addUsage(this.context.journal, id, increase);
    this.#journalled = usage;
  }
}
