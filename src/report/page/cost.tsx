import { formatNumber } from '../../base/format.js';
import type { Report } from '../report.js';
import { Note } from './components.js';
import { formatCost } from './format.js';
import { type Column, Table } from './table.js';

export function Cost({ report: { usage, models, rounds, estimated } }: { report: Report }) {
  const column = (heading: string, text: string): Column<string> => ({ heading, class: 'number', cell: () => text });
  const columns: Column<string>[] = [
    { heading: 'Model', cell: (model) => model },
    column('Rounds', formatNumber(rounds)),
    column('Input tokens', formatNumber(usage.inputTokens)),
    column('Cache reads', formatNumber(usage.cacheReadTokens)),
    column('Cache writes', formatNumber(usage.cacheWriteTokens)),
    column('Output tokens', formatNumber(usage.outputTokens)),
    column(estimated ? 'Cost (estimate)' : 'Cost', formatCost(usage.costUsd)),
  ];
  return (
    <>
      <Table rows={[models.join(', ') || 'None']} columns={columns} />
      <Note>
        The cost is in US dollars. It covers tokens and web searches, including abandoned attempts, but not containers.
        {estimated && ' The emulator estimated these figures at four characters per token.'}
      </Note>
    </>
  );
}
