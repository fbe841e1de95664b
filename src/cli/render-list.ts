import { formatCount, formatNumber } from '../base/wording.js';
import { type Batch, isBatch } from '../definitions/batch.js';
import type { Run } from '../definitions/run.js';
import { renderTable, renderUsage, renderWaiting } from './render.js';

export function renderList(subjects: (Run | Batch)[]): string {
  if (subjects.length === 0) return 'There are no runs yet.';
  const rows = subjects.map((each) => [each.id, each.job, each.status, workOf(each), renderUsage(each.usage)]);
  // An item that waits may be listed beside its batch.
  const waiting = new Set(subjects.flatMap((each) => each.waiting.map(renderWaiting)));
  return [renderTable([['ID', 'JOB', 'STATUS', 'WORK', 'USAGE'], ...rows]), ...waiting].join('\n\n');
}

function workOf(subject: Run | Batch): string {
  if (!isBatch(subject)) return formatCount(subject.calls.total, 'call');
  return `${formatNumber(subject.items.completed)}/${formatCount(subject.items.total, 'item')}`;
}
