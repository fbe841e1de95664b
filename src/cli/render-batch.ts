import { formatDuration } from '../base/duration.js';
import { formatCount, formatNumber, joinParagraphs, joinPhrases } from '../base/format.js';
import type { Batch } from '../definitions/batch.js';
import { countTokens, renderShortList, renderUsage } from './render.js';
import { renderCall, shellQuote } from './render-text.js';
import { renderWaiting } from './render-waiting.js';

const BAR_WIDTH = 20;

/** `withBar` adds a progress bar, which suits a terminal that redraws the line. */
export function renderBatchProgress({ items, progress, usage }: Batch, withBar = false): string {
  const ended = items.total - items.pending;
  const filled = items.total && Math.floor((BAR_WIDTH * ended) / items.total);
  const bar = withBar ? `${'█'.repeat(filled).padEnd(BAR_WIDTH, '░')} ` : '';
  const notCompleted = items.failed + items.incomplete;
  const msLeft = progress?.msLeft ?? null;
  return joinPhrases(
    `${bar}${formatNumber(ended)}/${formatCount(items.total, 'item')}`,
    msLeft !== null && `about ${formatDuration(Math.max(1000, msLeft))} left`,
    notCompleted > 0 && `${notCompleted} not completed`,
    progress?.waiting && `${progress.waiting} waiting for a person`,
    countTokens(usage) > 0 && renderUsage(usage),
  );
}

export function renderBatch(batch: Batch): string {
  const { id, status, items, failures, skippedWrites, progress } = batch;
  const { total, ...counts } = items;
  const countsByStatus = Object.entries(counts).flatMap(([name, amount]) => (amount > 0 ? `${amount} ${name}` : []));
  const summary = progress
    ? renderBatchProgress(batch)
    : joinPhrases(formatCount(total, 'item'), ...countsByStatus, renderUsage(batch.usage));
  const failed = failures.map((item) => `${item.id}  ${item.status}: ${item.error.split('\n')[0]}`);
  return joinParagraphs(
    renderShortList('The first writes that were not done:', skippedWrites.map(renderCall)),
    renderShortList('Items that did not complete:', failed, items.failed + items.incomplete),
    ...batch.waiting.map(renderWaiting),
    batch.error,
    batch.error && `To retry the remaining items: durable-ptc retry ${shellQuote(id)}`,
    `${id}: ${status}${batch.dryRun ? ' (dry run)' : ''} · ${summary}`,
  );
}
