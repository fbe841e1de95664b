import { formatDuration } from '../base/duration.js';
import { formatCount, formatNumber, joinParagraphs, joinPhrases } from '../base/wording.js';
import type { Batch } from '../definitions/batch.js';
import { listed, quoted, renderCall, renderUsage, renderWaiting, tokensIn } from './render.js';

const BAR_WIDTH = 20;

/** `bar` is for a terminal, where the line is drawn over. */
export function renderBatchProgress({ items, progress, usage }: Batch, bar = false): string {
  const ended = items.total - items.pending;
  const filled = items.total && Math.floor((BAR_WIDTH * ended) / items.total);
  const drawn = bar ? `${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} ` : '';
  const short = items.failed + items.incomplete;
  const msLeft = progress?.msLeft ?? null;
  return joinPhrases(
    `${drawn}${formatNumber(ended)}/${formatCount(items.total, 'item')}`,
    msLeft !== null && `about ${formatDuration(Math.max(1000, msLeft))} left`,
    short > 0 && `${short} not completed`,
    progress?.waiting && `${progress.waiting} waiting for a person`,
    tokensIn(usage) > 0 && renderUsage(usage),
  );
}

export function renderBatch(batch: Batch): string {
  const { id, status, items, failures, skippedWrites, progress } = batch;
  const { total, ...counts } = items;
  const figures = Object.entries(counts).flatMap(([name, amount]) => (amount > 0 ? `${amount} ${name}` : []));
  const summary = progress
    ? renderBatchProgress(batch)
    : joinPhrases(formatCount(total, 'item'), ...figures, renderUsage(batch.usage));
  const failed = failures.map((item) => `${item.id}  ${item.status}: ${item.error.split('\n')[0]}`);
  return joinParagraphs(
    listed('The first writes that were not done:', skippedWrites.map(renderCall)),
    listed('Items that did not complete:', failed, items.failed + items.incomplete),
    ...batch.waiting.map(renderWaiting),
    batch.error,
    batch.error && `To take up what is left: durable-ptc retry ${quoted(id)}`,
    `${id}: ${status}${batch.dryRun ? ' (dry run)' : ''} · ${summary}`,
  );
}
