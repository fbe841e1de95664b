import { formatCount, formatNumber } from '../../base/wording.js';
import { hasEnded } from '../../definitions/run.js';
import type { ToolCoverage } from '../coverage.js';
import type { EffectRecord } from '../effects.js';
import { BY_ITEM, type Finding } from '../findings.js';
import type { Report } from '../report.js';
import { msBetween } from '../timeline.js';
import { cost, label, span } from './format.js';
import { STATUS, Tile } from './parts.js';

const MOST_LIST_TILES = 3;

export function Verdict({ report }: { report: Report }) {
  const [words, tone] = STATUS[report.status];
  const lists = report.findings.lists.filter((name) => name !== BY_ITEM);
  return (
    <section id="verdict">
      <div class={`verdict ${tone}`}>
        <h2>
          {words}
          {report.dryRun && ' (dry run)'}
        </h2>
        <p>{report.error ?? summaryOf(report)}</p>
        {caveatsOf(report).map((caveat) => (
          <p class="caveat">{caveat}</p>
        ))}
      </div>
      <dl class="tiles">
        {lists.length <= MOST_LIST_TILES && lists.map((list) => <ListTile report={report} list={list} />)}
        <CoverageTile report={report} />
        <EffectsTile report={report} />
        <Tile
          name={report.estimated ? 'Cost (estimate)' : 'Cost'}
          value={cost(report.usage.costUsd)}
          note={
            report.startedAt !== null &&
            report.endedAt !== null &&
            `took ${span(msBetween(report.startedAt, report.endedAt))}`
          }
        />
      </dl>
    </section>
  );
}

function calls({ coverage }: Report, which: Exclude<keyof ToolCoverage, 'tool'>): number {
  return coverage.tools.reduce((sum, tool) => sum + tool[which], 0);
}

function writes({ effects }: Report, ...outcomes: EffectRecord['outcome'][]): number {
  return effects.filter(({ outcome }) => outcomes.includes(outcome)).length;
}

function summaryOf(report: Report): string {
  if (!hasEnded(report.status)) return 'This is not the final answer. The page shows what has happened so far.';
  return report.kind === 'batch'
    ? 'Every item ran to its end, and no failed call left a gap in an answer.'
    : 'The job ran to its end, and no failed call left a gap in its answer.';
}

/** What a reader must know before relying on the rest. */
function caveatsOf(report: Report): string[] {
  const [doubted, waiting] = [writes(report, 'in_doubt'), writes(report, 'awaiting_approval')];
  const declined = calls(report, 'declined');
  return [
    doubted > 0 && `${formatCount(doubted, 'write')} may or may not have been done. A person must check: see Effects.`,
    waiting > 0 && `${formatCount(waiting, 'write waits', 'writes wait')} for approval.`,
    declined > 0 && `${formatCount(declined, 'call was', 'calls were')} declined by a tool or a person.`,
    report.dryRun && 'Reads were real, and nothing was written.',
    report.estimated && 'A scripted stand-in played the model, so tokens and cost are estimates.',
  ].filter((caveat) => caveat !== false);
}

function ListTile({ report, list }: { report: Report; list: string }) {
  const { findings, changes } = report;
  const size = (rows: Finding[]) => formatNumber(rows.filter((row) => row.list === list).length);
  const gone = report.status === 'completed' && changes ? `, ${size(changes.gone)} gone` : '';
  const note = changes ? `${size(changes.new)} new${gone}` : 'found';

  return <Tile name={label(list) || 'Findings'} value={size(findings.rows)} note={note} />;
}

function CoverageTile({ report }: { report: Report }) {
  if (report.kind === 'batch') {
    const completed = report.items.filter(({ status }) => status === 'completed').length;
    return (
      <Tile name="Items completed" value={formatNumber(completed)} note={`of ${formatNumber(report.items.length)}`} />
    );
  }
  return (
    <Tile
      name="Calls"
      value={formatNumber(calls(report, 'total'))}
      note={`${formatNumber(calls(report, 'failed'))} failed`}
    />
  );
}

function EffectsTile({ report }: { report: Report }) {
  const rest = report.effects.length - writes(report, 'done');
  return (
    <Tile
      name="Writes done"
      value={formatNumber(writes(report, 'done'))}
      note={rest > 0 && `of ${formatNumber(report.effects.length)} asked for`}
    />
  );
}
