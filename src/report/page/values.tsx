// Data of any shape, as text.

import { isRecord } from '../../base/json.js';
import { label } from './format.js';
import { numberFormat } from './numbers.js';
import type { Column } from './table.js';

/** With more fields than this, a table would not fit a sheet of paper. */
const MOST_COLUMNS = 10;
const MOST_DEPTH = 4;

export function Value({ value, name = '', depth = 0 }: { value: unknown; name?: string; depth?: number }) {
  if (value === undefined || value === null || value === '') return <span class="muted">–</span>;
  if (typeof value === 'boolean') return <>{value ? 'Yes' : 'No'}</>;
  if (!(value instanceof Object)) return <>{(numberFormat(name, [value]) ?? String)(value)}</>;
  if (Object.keys(value).length === 0) return <span class="muted">None</span>;
  if (depth >= MOST_DEPTH) return <code>{JSON.stringify(value)}</code>;
  if (Array.isArray(value)) {
    return (
      <ul class="values">
        {value.map((each) => (
          <li>
            <Value value={each} name={name} depth={depth + 1} />
          </li>
        ))}
      </ul>
    );
  }
  return (
    <dl class="pairs">
      {Object.entries(value).map(([key, inner]) => (
        <div>
          <dt>{label(key)}</dt>{' '}
          <dd>
            <Value value={inner} name={key} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** A column for each field that the rows' values have, or one for the whole value where they are too unlike. */
export function columnsOf<Row>(rows: Row[], read: (row: Row) => unknown, whole: string): Column<Row>[] {
  const values = rows.map(read);
  const tabular = values.every(isRecord) || values.every(Array.isArray);
  const keys = [...new Set(tabular ? values.flatMap((value) => Object.keys(Object(value))) : [])];
  if (keys.length === 0 || keys.length > MOST_COLUMNS) return [columnOf(whole, rows, read)];
  return keys.map((key) => {
    const name = Array.isArray(values[0]) ? `Column ${Number(key) + 1}` : key;
    return columnOf(name, rows, (row) => Object.getOwnPropertyDescriptor(read(row), key)?.value);
  });
}

/** The longest text that is kept on one line, such as a date or a reference. */
const TIGHT = 12;

function columnOf<Row>(name: string, rows: Row[], read: (row: Row) => unknown): Column<Row> {
  const values = rows.map(read).filter((value) => value !== undefined && value !== null);
  const format = numberFormat(name, values);
  const isShort = values.flat().every((value) => typeof value === 'string' && value.length <= TIGHT);
  return {
    head: label(name),
    class: format ? 'number' : isShort ? 'tight' : undefined,
    cell(row) {
      const value = read(row);
      return format && value !== undefined && value !== null ? format(value) : <Value value={value} name={name} />;
    },
  };
}
