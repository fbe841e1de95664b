import { type Billed, costOf } from '../../definitions/prices.js';
import type { Usage } from '../../definitions/run.js';
import { charge } from '../../journal/runs.js';
import type { Underway } from '../run/next-move.js';
import type { Workshop } from '../workshop.js';

/**
 * Charges a run for one attempt as its usage becomes known, so that a cut stream or a crash still counts.
 * It takes the attempt's usage so far, as the API reports it.
 */
export function meter({ journal, config }: Workshop, { id, plan }: Underway): (billed: Billed) => Promise<void> {
  let charged: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 0 };
  let last = Promise.resolve();

  async function chargeRest(billed: Billed): Promise<void> {
    const tokens = {
      inputTokens: billed.input_tokens ?? 0,
      outputTokens: billed.output_tokens ?? 0,
      cacheReadTokens: billed.cache_read_input_tokens ?? 0,
      cacheWriteTokens: billed.cache_creation_input_tokens ?? 0,
    };
    if (Object.values(tokens).every((count) => count === 0)) return;
    const costUsd = await costOf(billed, plan.model, config);
    await charge(journal, id, {
      inputTokens: tokens.inputTokens - charged.inputTokens,
      outputTokens: tokens.outputTokens - charged.outputTokens,
      cacheReadTokens: tokens.cacheReadTokens - charged.cacheReadTokens,
      cacheWriteTokens: tokens.cacheWriteTokens - charged.cacheWriteTokens,
      costUsd: costUsd === null ? null : costUsd - (charged.costUsd ?? 0),
    });
    charged = { ...tokens, costUsd };
  }

  return (billed) => {
    const snapshot = { ...billed };
    // A charge that failed is made up by the next.
    last = last.catch(() => {}).then(() => chargeRest(snapshot));
    return last;
  };
}
