import { formatCount, formatNumber } from '../../base/format.js';
import { hasEnded } from '../../definitions/run.js';
import type { EffectRecord } from '../effects.js';
import { BY_ITEM, type Finding } from '../findings.js';
import type { Report } from '../report.js';
import { msBetween } from '../timeline.js';
import { STATUS_BADGES, Tile } from './components.js';
import { formatCost, formatDuration, toHeading } from './format.js';

const MAX_LIST_TILES = 3;

export function Summary({ report }: { report: Report }) {
  const { startedAt, endedAt, effects, usage } = report;
  const { text, color } = STATUS_BADGES[report.status];
  const lists = report.findings.lists.filter((name) => name !== BY_ITEM);
  const writesDone = countWrites(report, 'done');
  const writesNote = writesDone < effects.length && `of ${formatNumber(effects.length)} requested`;
  const costNote = startedAt && endedAt && `took ${formatDuration(msBetween(startedAt, endedAt))}`;
  return (
    <section id="verdict">
      <div class={`verdict ${color}`}>
        <h2>{report.dryRun ? `${text} (dry run)` : text}</h2>
        <p>{report.error ?? describeStatus(report)}</p>
        {listCaveats(report).map((caveat) => (
          <p class="caveat">{caveat}</p>
        ))}
      </div>
      <dl class="tiles">
        {lists.length <= MAX_LIST_TILES && lists.map((list) => <ListTile report={report} list={list} />)}
        <CoverageTile report={report} />
        <Tile name="Writes done" value={writesDone} note={writesNote} />
        <Tile name={report.estimated ? 'Cost (estimate)' : 'Cost'} value={formatCost(usage.costUsd)} note={costNote} />
      </dl>
    </section>
  );
}

function countCalls({ coverage }: Report, field: 'total' | 'failed' | 'declined'): number {
  return coverage.tools.reduce((sum, tool) => sum + tool[field], 0);
}

function countWrites({ effects }: Report, outcome: EffectRecord['outcome']): number {
  return effects.filter((effect) => effect.outcome === outcome).length;
}

function describeStatus(report: Report): string {
  if (!hasEnded(report.status)) return 'This is not the final answer. The page shows what has happened so far.';
  return report.kind === 'batch'
    ? 'Every item ran to its end, and no failed call left a gap in an answer.'
    : 'The job ran to its end, and no failed call left a gap in its answer.';
}

/** Lists what a reader must know before relying on the rest of the report. */
function listCaveats(report: Report): string[] {
  const [inDoubt, waiting] = [countWrites(report, 'in_doubt'), countWrites(report, 'awaiting_approval')];
  const repeats = countWrites(report, 'possible_repeat');
  const declined = countCalls(report, 'declined');
  return [
    inDoubt > 0 && `${formatCount(inDoubt, 'write')} may or may not have been done. A person must check: see Effects.`,
    repeats > 0 && `${formatCount(repeats, 'write')} may repeat an earlier one. A person must decide: see Effects.`,
    waiting > 0 && `${formatCount(waiting, 'write is', 'writes are')} waiting for approval.`,
    declined > 0 && `${formatCount(declined, 'call was', 'calls were')} declined by a tool or a person.`,
    report.dryRun && 'Reads were real, and nothing was written.',
    report.estimated && 'The model was emulated, so tokens and cost are estimates.',
  ].filter((caveat) => caveat !== false);
}

function ListTile({ report, list }: { report: Report; list: string }) {
  const { findings, changes } = report;
  const countRows = (rows: Finding[]) => formatNumber(rows.filter((row) => row.list === list).length);
  const gone = report.status === 'completed' && changes ? `, ${countRows(changes.gone)} gone` : '';
  const note = changes ? `${countRows(changes.new)} new${gone}` : 'found';
  return <Tile name={toHeading(list) || 'Findings'} value={countRows(findings.rows)} note={note} />;
}

function CoverageTile({ report }: { report: Report }) {
  if (report.kind === 'batch') {
    const completed = report.items.filter(({ status }) => status === 'completed').length;
    return <Tile name="Items completed" value={completed} note={`of ${formatNumber(report.items.length)}`} />;
  }
  const failed = countCalls(report, 'failed');
  return <Tile name="Calls" value={countCalls(report, 'total')} note={`${formatNumber(failed)} failed`} />;
}
