import type { ComponentChild } from 'preact';
import { formatNumber } from '../../base/format.js';

export interface Column<Row> {
  heading: string;
  cell(row: Row): ComponentChild;
  class?: 'number' | 'nowrap' | 'wide';
}

interface TableProps<Row> {
  title?: ComponentChild;
  columns: (Column<NoInfer<Row>> | false)[];
  rows: Row[];
  /** The rows after this many are collapsed. */
  visibleRows?: number;
  /** If false, a printout has a note in place of the collapsed rows. */
  printAllRows?: boolean;
}

/** A browser does not lay out a closed `<details>`, which keeps a page of 10,000 rows fast. */
const ROWS_PER_GROUP = 1000;

/** Renders nothing, not even the title, if there are no rows. */
export function Table<Row>({ title, columns, rows, visibleRows = 25, printAllRows = true }: TableProps<Row>) {
  if (rows.length === 0) return null;
  const shownColumns = columns.filter((column) => column !== false);
  const collapsedRows = rows.length - visibleRows;
  const groupCount = Math.ceil(collapsedRows / ROWS_PER_GROUP);
  const groupStarts = Array.from({ length: groupCount }, (_, index) => visibleRows + index * ROWS_PER_GROUP);
  return (
    <>
      {title && <h3>{title}</h3>}
      {visibleRows > 0 && <RowGroup columns={shownColumns} rows={rows.slice(0, visibleRows)} />}
      {groupStarts.map((start) => (
        <details class={printAllRows ? 'more-rows' : 'more-rows screen-only'}>
          <summary>
            Rows {formatNumber(start + 1)} to {formatNumber(Math.min(start + ROWS_PER_GROUP, rows.length))}
          </summary>
          <RowGroup columns={shownColumns} rows={rows.slice(start, start + ROWS_PER_GROUP)} />
        </details>
      ))}
      {!printAllRows && collapsedRows > 0 && (
        <p class="print-only muted">{formatNumber(collapsedRows)} more rows are not printed.</p>
      )}
    </>
  );
}

function RowGroup<Row>({ columns, rows }: { columns: Column<Row>[]; rows: Row[] }) {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={column.class}>
                {column.heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map((column) => (
                <td class={column.class}>{column.cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
