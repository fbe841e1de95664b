import { formatCount, formatNumber } from '../../base/wording.js';
import type { CallRecord } from '../../journal/report-queries.js';
import type { ToolCoverage } from '../coverage.js';
import type { ItemRecord, Report } from '../report.js';
import { clip, cost, shortId } from './format.js';
import { Badge, type Mark, Note, STATUS } from './parts.js';
import { type Column, Table } from './table.js';
import { columnsOf } from './values.js';

const STATES: Record<CallRecord['state'], Mark> = {
  succeeded: ['Answered', 'good'],
  declined: ['Declined', 'warn'],
  refused: ['Refused', 'bad'],
  failed: ['Failed', 'bad'],
  open: ['No answer', 'quiet'],
};

const CALL: Column<{ tool: string; input: unknown }>[] = [
  { head: 'Tool', class: 'tight', cell: ({ tool }) => <code>{tool}</code> },
  { head: 'Input', cell: ({ input }) => <code>{clip(JSON.stringify(input), 300)}</code> },
];

export function Coverage({ report }: { report: Report }) {
  const { tools, failures } = report.coverage;
  return (
    <>
      {report.kind === 'batch' && <Items items={report.items} />}
      {tools.length > 0 ? <Tools tools={tools} /> : <Note>No tool was called.</Note>}
      {failures.length > 0 && (
        <>
          <h3>
            Gaps <span class="muted">{formatCount(failures.length, 'failed call')}</span>
          </h3>
          <Table
            rows={failures}
            columns={[
              { head: 'Call', class: 'tight', cell: ({ call }) => shortId(call, report) },
              ...CALL,
              { head: 'What went wrong', cell: ({ error }) => error },
            ]}
          />
          <Note>
            The text of a tool’s exception may hold secrets, so it is left out. <code>durable-ptc status</code> shows
            it.
          </Note>
        </>
      )}
      {report.kind === 'run' && <Calls calls={report.calls.filter(({ repeated }) => !repeated)} />}
    </>
  );
}

function Tools({ tools }: { tools: ToolCoverage[] }) {
  const column = (
    head: string,
    which: Exclude<keyof ToolCoverage, 'tool'>,
    always = false,
  ): Column<ToolCoverage> | false =>
    (always || tools.some((tool) => tool[which] > 0)) && {
      head,
      class: 'number',
      cell: (tool) => formatNumber(tool[which]),
    };
  return (
    <Table
      rows={tools}
      columns={[
        { head: 'Tool', class: 'wide', cell: ({ tool }) => <code>{tool}</code> },
        column('Calls', 'total', true),
        column('Answered', 'succeeded', true),
        column('Declined', 'declined'),
        column('Failed', 'failed', true),
        column('Made good later', 'madeGood'),
        column('No answer', 'open'),
        column('Needed retries', 'retried'),
      ]}
    />
  );
}

function Calls({ calls }: { calls: CallRecord[] }) {
  const columns: Column<CallRecord>[] = [
    { head: 'Call', class: 'tight', cell: ({ id }) => id.slice(id.lastIndexOf('#')) },
    ...CALL,
    { head: 'Outcome', class: 'tight', cell: ({ state }) => <Badge mark={STATES[state]} /> },
  ];
  const declined = calls.filter(({ state }) => state === 'declined');
  return (
    <>
      {declined.length > 0 && <h3>Declined</h3>}
      <Table
        rows={declined}
        columns={[...columns.slice(0, -1), { head: 'Answer', cell: ({ result }) => String(result) }]}
      />
      {calls.length > 0 && (
        <div class="screen">
          <h3>Every call</h3>
          <Table rows={calls} columns={columns} open={0} />
        </div>
      )}
    </>
  );
}

function Items({ items }: { items: ItemRecord[] }) {
  const short = items.filter(({ status }) => status !== 'completed');
  const columns: Column<ItemRecord>[] = [
    { head: 'Item', class: 'tight', cell: ({ id }) => id.slice(id.lastIndexOf('/')) },
    ...columnsOf(items, ({ input }) => input, 'Input'),
    { head: 'Status', class: 'tight', cell: ({ status }) => <Badge mark={STATUS[status]} /> },
  ];
  return (
    <>
      <p>
        {formatNumber(items.length - short.length)} of {formatCount(items.length, 'item')} completed.
      </p>
      <Table rows={short} columns={[...columns, { head: 'Why', cell: ({ error }) => error }]} />
      <div class="screen">
        <h3>Every item</h3>
        <Table
          rows={items}
          open={0}
          columns={[...columns, { head: 'Cost', class: 'number', cell: ({ usage }) => cost(usage.costUsd) }]}
        />
      </div>
      <h3>Calls</h3>
    </>
  );
}
