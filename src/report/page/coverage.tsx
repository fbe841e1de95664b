import { formatCount, formatNumber } from '../../base/format.js';
import type { CallRecord } from '../../journal/report-queries.js';
import type { ToolCoverage } from '../coverage.js';
import type { ItemRecord, Report } from '../report.js';
import { Badge, type BadgeProps, Note, STATUS_BADGES } from './components.js';
import { formatCost, shortenCallId, truncate } from './format.js';
import { type Column, Table } from './table.js';
import { inferColumns } from './values.js';

const CALL_BADGES: Record<CallRecord['state'], BadgeProps> = {
  succeeded: { text: 'Answered', color: 'good' },
  declined: { text: 'Declined', color: 'warn' },
  refused: { text: 'Refused', color: 'bad' },
  failed: { text: 'Failed', color: 'bad' },
  open: { text: 'No answer', color: 'neutral' },
};

const TOOL_AND_INPUT_COLUMNS: Column<{ tool: string; input: unknown }>[] = [
  { heading: 'Tool', class: 'nowrap', cell: ({ tool }) => <code>{tool}</code> },
  { heading: 'Input', cell: ({ input }) => <code>{truncate(JSON.stringify(input), 300)}</code> },
];

const CALL_COUNTS: { heading: string; field: Exclude<keyof ToolCoverage, 'tool'>; showIfZero?: true }[] = [
  { heading: 'Calls', field: 'total', showIfZero: true },
  { heading: 'Answered', field: 'succeeded', showIfZero: true },
  { heading: 'Declined', field: 'declined' },
  { heading: 'Failed', field: 'failed', showIfZero: true },
  { heading: 'Corrected later', field: 'madeGood' },
  { heading: 'No answer', field: 'open' },
  { heading: 'Had a failed attempt', field: 'retried' },
];

export function Coverage({ report }: { report: Report }) {
  const { tools, failures } = report.coverage;
  return (
    <>
      {report.kind === 'batch' && <Items items={report.items} />}
      {tools.length > 0 ? <CallCounts tools={tools} /> : <Note>No tool was called.</Note>}
      <Table
        title={
          <>
            Gaps <span class="muted">{formatCount(failures.length, 'failed call')}</span>
          </>
        }
        rows={failures}
        columns={[
          { heading: 'Call', class: 'nowrap', cell: ({ call }) => shortenCallId(call, report) },
          ...TOOL_AND_INPUT_COLUMNS,
          { heading: 'What went wrong', cell: ({ error }) => error },
        ]}
      />
      {report.kind === 'run' && report.status === 'incomplete' && failures.length === 0 && (
        <>
          <h3>Gaps</h3>
          <p>No call failed, but a script did not run to its end, so some calls may never have been made.</p>
        </>
      )}
      {failures.length > 0 && (
        <Note>
          The text of a tool’s exception may hold secrets, so it is left out. <code>durable-ptc status</code> shows it.
        </Note>
      )}
      {report.kind === 'run' && <Calls calls={report.calls.filter(({ repeated }) => !repeated)} />}
    </>
  );
}

function CallCounts({ tools }: { tools: ToolCoverage[] }) {
  const columns: Column<ToolCoverage>[] = [{ heading: 'Tool', class: 'wide', cell: ({ tool }) => <code>{tool}</code> }];
  for (const { heading, field, showIfZero } of CALL_COUNTS) {
    if (!showIfZero && !tools.some((tool) => tool[field] > 0)) continue;
    columns.push({ heading, class: 'number', cell: (tool) => formatNumber(tool[field]) });
  }
  return <Table rows={tools} columns={columns} />;
}

function Calls({ calls }: { calls: CallRecord[] }) {
  const columns: Column<CallRecord>[] = [
    { heading: 'Call', class: 'nowrap', cell: ({ id }) => id.slice(id.lastIndexOf('#')) },
    ...TOOL_AND_INPUT_COLUMNS,
  ];
  const answer = ({ result }: CallRecord) => String(result);
  const outcome = ({ state }: CallRecord) => <Badge {...CALL_BADGES[state]} />;
  const allCallsColumns = columns.concat({ heading: 'Outcome', class: 'nowrap', cell: outcome });
  const declined = calls.filter(({ state, unexpected }) => state === 'declined' && !unexpected);
  return (
    <>
      <Table title="Declined" rows={declined} columns={[...columns, { heading: 'Answer', cell: answer }]} />
      <div class="screen-only">
        <Table title="Every call" rows={calls} columns={allCallsColumns} visibleRows={0} />
      </div>
    </>
  );
}

function Items({ items }: { items: ItemRecord[] }) {
  const notCompleted = items.filter(({ status }) => status !== 'completed');
  const columns: Column<ItemRecord>[] = [
    { heading: 'Item', class: 'nowrap', cell: ({ id }) => id.slice(id.lastIndexOf('/')) },
    ...inferColumns(items, ({ input }) => input, 'Input'),
    { heading: 'Status', class: 'nowrap', cell: ({ status }) => <Badge {...STATUS_BADGES[status]} /> },
  ];
  const cost: Column<ItemRecord> = { heading: 'Cost', class: 'number', cell: ({ usage }) => formatCost(usage.costUsd) };
  return (
    <>
      <p>
        {formatNumber(items.length - notCompleted.length)} of {formatCount(items.length, 'item')} completed.
      </p>
      <Table rows={notCompleted} columns={[...columns, { heading: 'Why', cell: ({ error }) => error }]} />
      <div class="screen-only">
        <Table title="Every item" rows={items} columns={[...columns, cost]} visibleRows={0} />
      </div>
      <h3>Calls</h3>
    </>
  );
}
