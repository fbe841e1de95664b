import { groupBy } from '../../base/group-by.js';
import { formatNumber } from '../../base/wording.js';
import type { Decision } from '../../journal/decisions.js';
import type { EffectRecord } from '../effects.js';
import type { Report } from '../report.js';
import { clip, instant, shortId } from './format.js';
import { Badge, type Mark, Note } from './parts.js';
import { Table } from './table.js';
import { Value } from './values.js';

/** In the order of the page: first what needs a person. */
const OUTCOMES: Record<EffectRecord['outcome'], Mark> = {
  in_doubt: ['In doubt', 'bad'],
  awaiting_approval: ['Awaiting approval', 'info'],
  underway: ['Under way', 'info'],
  rejected: ['Rejected', 'warn'],
  not_done: ['Not done', 'warn'],
  done: ['Done', 'good'],
  reused: ['Already done', 'quiet'],
  skipped: ['Skipped in a dry run', 'quiet'],
};

export const VERDICTS: Record<Decision['verdict'], string> = {
  approved: 'Approved',
  rejected: 'Rejected',
  done: 'Confirmed as done',
  not_done: 'Confirmed as not done',
};

export function Effects({ report }: { report: Report }) {
  if (report.effects.length === 0) return <Note>No write was made.</Note>;
  const order = Object.keys(OUTCOMES);
  const sorted = report.effects.toSorted((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  const tally = [...groupBy(sorted, ({ outcome }) => outcome)].map(
    ([outcome, { length }]) => `${formatNumber(length)} ${OUTCOMES[outcome][0].toLowerCase()}`,
  );
  return (
    <>
      <p>{tally.join(' · ')}</p>
      <Table
        rows={sorted}
        columns={[
          {
            head: 'Write',
            cell: ({ tool, call }) => (
              <>
                <code>{tool}</code>
                <Note>{shortId(call, report)}</Note>
              </>
            ),
          },
          { head: 'Input', cell: ({ input }) => <Value value={input} /> },
          { head: 'Outcome', cell: (effect) => <Outcome {...effect} /> },
          { head: 'Decided by', cell: (effect) => <Decisions {...effect} /> },
        ]}
      />
    </>
  );
}

function Outcome({ outcome, doneAt, doneBy, result }: EffectRecord) {
  return (
    <>
      <Badge mark={OUTCOMES[outcome]} />
      {doneAt && (
        <Note>
          {instant(doneAt)}
          {outcome === 'reused' && `, by ${doneBy}`}
        </Note>
      )}
      {typeof result === 'string' && outcome !== 'skipped' && outcome !== 'rejected' && (
        <Note>
          <code>{clip(result, 200)}</code>
        </Note>
      )}
    </>
  );
}

function Decisions({ decisions, outcome }: EffectRecord) {
  if (decisions.length === 0) return <span class="muted">{outcome === 'done' ? 'Needed no approval' : '–'}</span>;
  return (
    <>
      {decisions.map(({ verdict, by, reason, at }) => (
        <div>
          {VERDICTS[verdict]} by <strong>{by}</strong>
          <Note>{instant(at)}</Note>
          {reason && <q>{reason}</q>}
        </div>
      ))}
    </>
  );
}
