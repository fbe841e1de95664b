import type { ComponentChild } from 'preact';
import { formatNumber } from '../../base/wording.js';

export interface Column<Row> {
  head: string;
  cell(row: Row): ComponentChild;
  class?: 'number' | 'tight' | 'wide';
}

interface Props<Row> {
  columns: (Column<NoInfer<Row>> | false)[];
  rows: Row[];
  /** Whether print may leave out the rows that are folded away, saying so. */
  brief?: boolean;
  /** How many rows show at first. */
  open?: number;
}

/** A browser lays out nothing in a closed fold, which is what keeps a page of 10,000 rows quick. */
const FOLD = 1000;

export function Table<Row>({ columns: given, rows, brief = false, open = 25 }: Props<Row>) {
  const columns = given.filter((column) => column !== false);
  const folds = Array.from({ length: Math.ceil((rows.length - open) / FOLD) }, (_, index) => open + index * FOLD);
  return (
    <>
      {open > 0 && rows.length > 0 && <Rows columns={columns} rows={rows.slice(0, open)} />}
      {folds.map((from) => (
        <details class={brief ? 'fold screen' : 'fold'}>
          <summary>
            Rows {formatNumber(from + 1)} to {formatNumber(Math.min(from + FOLD, rows.length))}
          </summary>
          <Rows columns={columns} rows={rows.slice(from, from + FOLD)} />
        </details>
      ))}
      {brief && folds.length > 0 && (
        <p class="print muted">{formatNumber(rows.length - open)} more rows are not printed.</p>
      )}
    </>
  );
}

function Rows<Row>({ columns, rows }: { columns: Column<Row>[]; rows: Row[] }) {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={column.class}>
                {column.head}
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
