import { formatNumber } from '../../base/wording.js';
import type { Report } from '../report.js';
import { cost } from './format.js';
import { Note } from './parts.js';
import { Table } from './table.js';

export function Cost({ report: { usage, models, rounds, estimated } }: { report: Report }) {
  const figures = {
    Rounds: formatNumber(rounds),
    'Input tokens': formatNumber(usage.inputTokens),
    'Cache reads': formatNumber(usage.cacheReadTokens),
    'Cache writes': formatNumber(usage.cacheWriteTokens),
    'Output tokens': formatNumber(usage.outputTokens),
    [estimated ? 'Cost (estimate)' : 'Cost']: cost(usage.costUsd),
  };
  const columns = Object.entries(figures).map(([head, text]) => ({ head, class: 'number' as const, cell: () => text }));
  return (
    <>
      <Table rows={[models.join(', ') || 'None']} columns={[{ head: 'Model', cell: (model) => model }, ...columns]} />
      <Note>
        In US dollars, for tokens and web searches, abandoned attempts included. Container time is left out.
        {estimated && ' The emulator gave these figures, at four characters a token.'}
      </Note>
    </>
  );
}
