import { formatNumber } from '../../base/format.js';
import { groupBy } from '../../base/group-by.js';
import type { EarlierWrite } from '../../definitions/run.js';
import type { DecisionRecord } from '../../journal/report-queries.js';
import type { EffectRecord } from '../effects.js';
import type { Report } from '../report.js';
import { Badge, type BadgeProps, Note } from './components.js';
import { formatTime, shortenCallId, truncate } from './format.js';
import { Table } from './table.js';
import { Value } from './values.js';

/** The page lists effects in this order, starting with those that need a person's attention. */
const OUTCOME_BADGES: Record<EffectRecord['outcome'], BadgeProps> = {
  in_doubt: { text: 'In doubt', color: 'bad' },
  possible_repeat: { text: 'Possible repeat', color: 'warn' },
  awaiting_approval: { text: 'Awaiting approval', color: 'info' },
  underway: { text: 'Under way', color: 'info' },
  rejected: { text: 'Rejected', color: 'warn' },
  not_done: { text: 'Not done', color: 'warn' },
  done: { text: 'Done', color: 'good' },
  reused: { text: 'Already done', color: 'neutral' },
  skipped: { text: 'Skipped in a dry run', color: 'neutral' },
};

const VERDICT_LABELS: Record<DecisionRecord['verdict'], string> = {
  approved: 'Approved',
  rejected: 'Rejected',
  done: 'Confirmed as done',
  not_done: 'Confirmed as not done',
};

const EARLIER_STATES: Record<EarlierWrite['state'], string> = {
  done: 'was done',
  in_doubt: 'is in doubt',
  not_done_yet: 'is not done yet',
};

export function describeVerdict({ verdict, possibleRepeat }: Pick<DecisionRecord, 'verdict' | 'possibleRepeat'>) {
  return possibleRepeat ? `Possible repeat ${verdict}` : VERDICT_LABELS[verdict];
}

/** The journal records what a tool's `lookUp` found as a decision by "lookUp". */
export function describeDecider({ verdict, by }: Pick<DecisionRecord, 'verdict' | 'by'>): string {
  return verdict === 'done' && by === 'lookUp' ? 'the tool’s lookUp' : by;
}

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

function Outcome({ outcome, doneAt, doneBy, formerName, earlier, result }: EffectRecord) {
  return (
    <>
      <Badge {...OUTCOME_BADGES[outcome]} />
      {doneAt && <Note>{outcome === 'reused' ? `${formatTime(doneAt)}, by ${doneBy}` : formatTime(doneAt)}</Note>}
      {formerName && (
        <Note>
          under the name <code>{formerName}</code>
        </Note>
      )}
      {earlier && <Earlier {...earlier} />}
      {typeof result === 'string' && outcome !== 'skipped' && outcome !== 'rejected' && (
        <Note>
          <code>{truncate(result, 200)}</code>
        </Note>
      )}
    </>
  );
}

function Earlier({ call, tool, input, state, doneAt, result }: EarlierWrite) {
  return (
    <>
      <Note>
        It resembles <code>{tool}</code> in {call}, which {EARLIER_STATES[state]}
        {doneAt && ` on ${formatTime(doneAt)}`}.
      </Note>
      {input !== null && (
        <Note>
          Earlier input: <code>{truncate(JSON.stringify(input), 300)}</code>
        </Note>
      )}
      {typeof result === 'string' && (
        <Note>
          Earlier result: <code>{truncate(result, 200)}</code>
        </Note>
      )}
    </>
  );
}

function Decisions({ decisions, outcome }: EffectRecord) {
  if (decisions.length === 0) return <span class="muted">{outcome === 'done' ? 'Needed no approval' : '–'}</span>;
  return decisions.map((decision) => (
    <div>
      {describeVerdict(decision)} by <strong>{describeDecider(decision)}</strong>
      <Note>{formatTime(decision.at)}</Note>
      {decision.reason && <q>{decision.reason}</q>}
    </div>
  ));
}
