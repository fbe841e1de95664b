import { formatCount, formatNumber } from '../base/format.js';
import { type Batch, isBatch } from '../definitions/batch.js';
import type { Run } from '../definitions/run.js';
import { renderTable, renderUsage } from './render.js';
import { renderWaiting } from './render-waiting.js';

export function renderList(runsAndBatches: (Run | Batch)[]): string {
  if (runsAndBatches.length === 0) return 'There are no runs yet.';
  // The set removes duplicates: a waiting call appears twice if both an item's run and its batch are listed.
  const waiting = new Set(runsAndBatches.flatMap((row) => row.waiting.map(renderWaiting)));
  const table = renderTable([['ID', 'JOB', 'STATUS', 'WORK', 'USAGE'], ...runsAndBatches.map(toCells)]);
  return [table, ...waiting].join('\n\n');
}

const toCells = (row: Run | Batch) => [row.id, row.job, row.status, renderWork(row), renderUsage(row.usage)];

function renderWork(row: Run | Batch): string {
  if (!isBatch(row)) return formatCount(row.calls.total, 'call');
  return `${formatNumber(row.items.completed)}/${formatCount(row.items.total, 'item')}`;
}
