import { formatNumber } from '../../base/format.js';
import { groupBy } from '../../base/group-by.js';
import type { Decision } from '../../journal/decisions.js';
import type { EffectRecord } from '../effects.js';
import type { Report } from '../report.js';
import { Badge, type BadgeProps, Note } from './components.js';
import { formatTime, shortenCallId, truncate } from './format.js';
import { Table } from './table.js';
import { Value } from './values.js';

/** The page lists effects in this order, starting with those that need a person's attention. */
const OUTCOME_BADGES: Record<EffectRecord['outcome'], BadgeProps> = {
  in_doubt: { text: 'In doubt', color: 'bad' },
  awaiting_approval: { text: 'Awaiting approval', color: 'info' },
  underway: { text: 'Under way', color: 'info' },
  rejected: { text: 'Rejected', color: 'warn' },
  not_done: { text: 'Not done', color: 'warn' },
  done: { text: 'Done', color: 'good' },
  reused: { text: 'Already done', color: 'neutral' },
  skipped: { text: 'Skipped in a dry run', color: 'neutral' },
};

export const VERDICT_LABELS: Record<Decision['verdict'], string> = {
  approved: 'Approved',
  rejected: 'Rejected',
  done: 'Confirmed as done',
  not_done: 'Confirmed as not done',
};

export function Effects({ report }: { report: Report }) {
  if (report.effects.length === 0) return <Note>No write was made.</Note>;
  const order = Object.keys(OUTCOME_BADGES);
  const sorted = report.effects.toSorted((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  const counts = [...groupBy(sorted, ({ outcome }) => outcome)].map(
    ([outcome, { length }]) => `${formatNumber(length)} ${OUTCOME_BADGES[outcome].text.toLowerCase()}`,
  );
  return (
    <>
      <p>{counts.join(' · ')}</p>
      <Table
        rows={sorted}
        columns={[
          {
            heading: 'Write',
            cell: ({ tool, call }) => (
              <>
                <code>{tool}</code>
                <Note>{shortenCallId(call, report)}</Note>
              </>
            ),
          },
          { heading: 'Input', cell: ({ input }) => <Value value={input} /> },
          { heading: 'Outcome', cell: (effect) => <Outcome {...effect} /> },
          { heading: 'Decided by', cell: (effect) => <Decisions {...effect} /> },
        ]}
      />
    </>
  );
}

function Outcome({ outcome, doneAt, doneBy, result }: EffectRecord) {
  return (
    <>
      <Badge {...OUTCOME_BADGES[outcome]} />
      {doneAt && <Note>{outcome === 'reused' ? `${formatTime(doneAt)}, by ${doneBy}` : formatTime(doneAt)}</Note>}
      {typeof result === 'string' && outcome !== 'skipped' && outcome !== 'rejected' && (
        <Note>
          <code>{truncate(result, 200)}</code>
        </Note>
      )}
    </>
  );
}

function Decisions({ decisions, outcome }: EffectRecord) {
  if (decisions.length === 0) return <span class="muted">{outcome === 'done' ? 'Needed no approval' : '–'}</span>;
  return decisions.map(({ verdict, by, reason, at }) => (
    <div>
      {VERDICT_LABELS[verdict]} by <strong>{by}</strong>
      <Note>{formatTime(at)}</Note>
      {reason && <q>{reason}</q>}
    </div>
  ));
}
