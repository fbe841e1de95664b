// Renders JSON values of any shape, alone or as the columns of a table.

import { isRecord } from '../../base/json.js';
import { toHeading } from './format.js';
import { createNumberFormatter } from './number-format.js';
import type { Column } from './table.js';

/** With more fields than this, a table would not fit a sheet of paper. */
const MAX_COLUMNS = 10;
const MAX_DEPTH = 4;
/** Text up to this length, such as a date or a reference, is kept on one line. */
const MAX_NOWRAP_CHARACTERS = 12;

export function Value({ value, name = '', depth = 0 }: { value: unknown; name?: string; depth?: number }) {
  if (value === undefined || value === null || value === '') return <span class="muted">–</span>;
  if (typeof value === 'boolean') return <>{value ? 'Yes' : 'No'}</>;
  if (!(value instanceof Object)) return <>{(createNumberFormatter(name, [value]) ?? String)(value)}</>;
  if (Object.keys(value).length === 0) return <span class="muted">None</span>;
  if (depth >= MAX_DEPTH) return <code>{JSON.stringify(value)}</code>;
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
          <dt>{toHeading(key)}</dt>{' '}
          <dd>
            <Value value={inner} name={key} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Returns a column for each field of the rows' values, or one column called `name` if the values differ too much. */
export function inferColumns<Row>(rows: Row[], getValue: (row: Row) => unknown, name: string): Column<Row>[] {
  const values = rows.map(getValue);
  const isTabular = values.every(isRecord) || values.every(Array.isArray);
  const keys = [...new Set(isTabular ? values.flatMap((value) => Object.keys(Object(value))) : [])];
  if (keys.length === 0 || keys.length > MAX_COLUMNS) return [createColumn(name, rows, getValue)];
  return keys.map((key) => {
    const columnName = Array.isArray(values[0]) ? `Column ${Number(key) + 1}` : key;
    return createColumn(columnName, rows, (row) => Object.getOwnPropertyDescriptor(getValue(row), key)?.value);
  });
}

function createColumn<Row>(name: string, rows: Row[], getValue: (row: Row) => unknown): Column<Row> {
  const values = rows.map(getValue).filter((value) => value !== undefined && value !== null);
  const format = createNumberFormatter(name, values);
  const isShort = values.flat().every((value) => typeof value === 'string' && value.length <= MAX_NOWRAP_CHARACTERS);
  return {
    heading: toHeading(name),
    class: format ? 'number' : isShort ? 'nowrap' : undefined,
    cell(row) {
      const value = getValue(row);
      return format && value !== undefined && value !== null ? format(value) : <Value value={value} name={name} />;
    },
  };
}
