import { formatCount } from '../../base/format.js';
import type { CellRecord } from '../cells.js';
import type { FileRecord, Report } from '../report.js';
import { Badge, type BadgeProps, Note } from './components.js';
import { truncate } from './format.js';
import { Table } from './table.js';

const LANGUAGE_LABELS: Record<CellRecord['language'], string> = {
  python: 'Python',
  shell: 'Shell',
  editor: 'File edit',
};
const MAX_OUTPUT_CHARACTERS = 10_000;
const MAX_EXPANDED_CELLS = 3;

export function Code({ report }: { report: Report }) {
  const { cells, files } = report;
  return (
    <>
      {cells.length === 0 && <Note>No code was run.</Note>}
      {report.kind === 'batch' && cells.length > 0 && (
        <Note>
          This is the code of one item, <code>{report.cellsOf}</code>.
          {!report.pinned && ' Claude wrote new code for each item.'}
        </Note>
      )}
      {cells.map((cell, index) => (
        <details class="cell" open={cells.length <= MAX_EXPANDED_CELLS}>
          <summary>
            Script {index + 1} <Badge {...getCellBadge(cell)} />{' '}
            <span class="muted">
              {LANGUAGE_LABELS[cell.language]}, {formatCount(cell.code.trim().split('\n').length, 'line')}
            </span>
          </summary>
          <pre>{cell.code.trimEnd()}</pre>
          <Output name="Output" text={cell.result?.stdout} />
          <Output name="Errors" text={cell.result?.stderr} />
        </details>
      ))}
      <Table
        title="Files that the code wrote"
        rows={files}
        columns={[
          report.kind === 'batch' && { heading: 'Item', cell: ({ runId }) => <code>{runId}</code> },
          { heading: 'File', class: 'wide', cell: (file) => <FileLink {...file} /> },
          { heading: 'Size', class: 'number', cell: ({ bytes }) => bytes !== null && formatCount(bytes, 'byte') },
        ]}
      />
    </>
  );
}

function getCellBadge({ result }: CellRecord): BadgeProps {
  if (!result) return { text: 'Did not finish', color: 'warn' };
  const failed = result.returnCode === null ? result.stderr !== '' : result.returnCode !== 0;
  return failed ? { text: 'Ended with an error', color: 'bad' } : { text: 'Finished', color: 'good' };
}

function Output({ name, text }: { name: string; text?: string }) {
  if (!text) return null;
  return (
    <>
      <h4>{name}</h4>
      <pre class="output">{truncate(text.trimEnd(), MAX_OUTPUT_CHARACTERS)}</pre>
    </>
  );
}

/** The media type is always `application/octet-stream`, so that a browser saves the file and never runs it. */
function FileLink({ id, name, base64, problem }: FileRecord) {
  if (base64 === null) {
    return (
      <>
        {name ?? id} <Badge text="Not included" color="warn" /> <span class="muted">{problem}</span>
      </>
    );
  }
  return (
    <a download={name ?? id} href={`data:application/octet-stream;base64,${base64}`}>
      {name ?? id}
    </a>
  );
}
