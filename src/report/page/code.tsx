import { formatCount } from '../../base/wording.js';
import type { CellRecord } from '../cells.js';
import type { FileRecord, Report } from '../report.js';
import { clip } from './format.js';
import { Badge, type Mark, Note } from './parts.js';
import { Table } from './table.js';

const LANGUAGES: Record<CellRecord['language'], string> = { python: 'Python', shell: 'Shell', editor: 'File edit' };
const MOST_OUTPUT = 10_000;
const MOST_OPEN = 3;

export function Code({ report }: { report: Report }) {
  const { cells, files } = report;
  return (
    <>
      {cells.length === 0 && <Note>No code was run.</Note>}
      {report.kind === 'batch' && cells.length > 0 && (
        <Note>
          This is the code of one item, <code>{report.cellsOf}</code>.
          {!report.pinned && ' Claude wrote each item’s code afresh.'}
        </Note>
      )}
      {cells.map((cell, index) => (
        <details class="cell" open={cells.length <= MOST_OPEN}>
          <summary>
            Script {index + 1} <Badge mark={markOf(cell)} />{' '}
            <span class="muted">
              {LANGUAGES[cell.language]}, {formatCount(cell.code.trim().split('\n').length, 'line')}
            </span>
          </summary>
          <pre>{cell.code.trimEnd()}</pre>
          <Output name="Output" text={cell.result?.stdout} />
          <Output name="Errors" text={cell.result?.stderr} />
        </details>
      ))}
      {files.length > 0 && <Files files={files} batch={report.kind === 'batch'} />}
    </>
  );
}

function markOf({ result }: CellRecord): Mark {
  if (!result) return ['Did not finish', 'warn'];
  const broke = result.returnCode === null ? result.stderr !== '' : result.returnCode !== 0;
  return broke ? ['Ended with an error', 'bad'] : ['Finished', 'good'];
}

function Output({ name, text }: { name: string; text?: string }) {
  if (!text) return null;
  return (
    <>
      <h4>{name}</h4>
      <pre class="output">{clip(text.trimEnd(), MOST_OUTPUT)}</pre>
    </>
  );
}

function Files({ files, batch }: { files: FileRecord[]; batch: boolean }) {
  return (
    <>
      <h3>Files that the code wrote</h3>
      <Table
        rows={files}
        columns={[
          batch && { head: 'Item', cell: ({ runId }) => <code>{runId}</code> },
          { head: 'File', class: 'wide', cell: (file) => <File {...file} /> },
          { head: 'Size', class: 'number', cell: ({ bytes }) => bytes !== null && formatCount(bytes, 'byte') },
        ]}
      />
    </>
  );
}

/** The type is always that of plain bytes, so that a browser saves the file and never runs it. */
function File({ id, name, base64, problem }: FileRecord) {
  if (base64 === null) {
    return (
      <>
        {name ?? id} <Badge mark={['Not included', 'warn']} /> <span class="muted">{problem}</span>
      </>
    );
  }
  return (
    <a download={name ?? id} href={`data:application/octet-stream;base64,${base64}`}>
      {name ?? id}
    </a>
  );
}
