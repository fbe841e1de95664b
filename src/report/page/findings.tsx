import { formatCount, formatNumber } from '../../base/format.js';
import { groupBy } from '../../base/group-by.js';
import { BY_ITEM, type Fact, type Finding } from '../findings.js';
import type { Changes, Report } from '../report.js';
import { Badge, type BadgeProps, Note, STATUS_BADGES, Tile } from './components.js';
import { formatTime, toHeading } from './format.js';
import { Table } from './table.js';
import { inferColumns, Value } from './values.js';

const CHANGE_BADGES = {
  new: { text: 'New', color: 'warn' },
  gone: { text: 'Gone', color: 'good' },
  unchecked: { text: 'Not checked again', color: 'bad' },
  unchanged: { text: 'Unchanged', color: 'neutral' },
} satisfies Record<string, BadgeProps>;

type Change = keyof typeof CHANGE_BADGES;
type Row = Finding & { change?: Change };

const CHANGE_ORDER = Object.keys(CHANGE_BADGES) as Change[];
const MAX_TILES = 12;
const MAX_TILE_CHARACTERS = 40;

export function Findings({ report }: { report: Report }) {
  const { findings, changes } = report;
  const rows: Row[] = changes
    ? CHANGE_ORDER.flatMap((change) => changes[change].map((row) => ({ ...row, change })))
    : findings.rows;
  const byList = groupBy(rows, ({ list }) => list);
  const lists = [...new Set([...findings.lists, ...byList.keys()])];
  const groups = groupBy(findings.facts, ({ group }) => group);
  const hasOutput = lists.length + findings.facts.length > 0;
  const finalText = report.kind === 'run' && report.text?.trim();
  return (
    <>
      {changes && <ComparisonNote changes={changes} />}
      {!hasOutput && !finalText && <Note>There is no answer.</Note>}
      {!hasOutput && finalText && <p class="prose">{finalText}</p>}
      <Facts facts={groups.get('') ?? []} group="" />
      {lists.map((name) => (
        <List name={name} rows={byList.get(name) ?? []} />
      ))}
      {[...groups].map(([group, facts]) => group && <Facts facts={facts} group={group} />)}
      <Table
        title="Figures that have changed"
        rows={changes?.facts ?? []}
        columns={[
          { heading: 'Name', cell: ({ name }) => toHeading(name) },
          { heading: 'Was', cell: ({ name, was }) => <Value name={name} value={was} /> },
          { heading: 'Now', cell: ({ name, now }) => <Value name={name} value={now} /> },
        ]}
      />
      {hasOutput && finalText && finalText !== report.cells.at(-1)?.result?.stdout.trim() && (
        <>
          <h3>In Claude’s words</h3>
          <p class="prose">{finalText}</p>
        </>
      )}
    </>
  );
}

function ComparisonNote({ changes }: { changes: Changes }) {
  const { id, asOf, status } = changes.against;
  return (
    <Note>
      Compared with <code>{id}</code>, as of {formatTime(asOf)}. A row that differs in any field counts as one gone and
      one new.
      {status !== 'completed' && (
        <strong> Its status is “{STATUS_BADGES[status].text}”, so it may have missed rows that show as new.</strong>
      )}
    </Note>
  );
}

function Facts({ facts, group }: { facts: Fact[]; group: string }) {
  const tiles =
    facts.length <= MAX_TILES ? facts.filter(({ value }) => String(value).length <= MAX_TILE_CHARACTERS) : [];
  const nameOf = ({ name }: Fact) => toHeading(group ? name.slice(group.length + 1) : name) || 'Answer';
  return (
    <>
      {group && <h3>{toHeading(group)}</h3>}
      {tiles.length > 0 && (
        <dl class="tiles facts">
          {tiles.map((fact) => (
            <Tile name={nameOf(fact)} value={<Value {...fact} />} />
          ))}
        </dl>
      )}
      <Table
        rows={facts.filter((fact) => !tiles.includes(fact))}
        columns={[
          { heading: 'Name', cell: nameOf },
          { heading: 'Value', cell: (fact) => <Value {...fact} /> },
        ]}
      />
    </>
  );
}

function List({ name, rows }: { name: string; rows: Row[] }) {
  const byChange = groupBy(rows, ({ change }) => change);
  const counts = [...byChange].map(([change, { length }]) =>
    change ? `${formatNumber(length)} ${CHANGE_BADGES[change].text.toLowerCase()}` : formatCount(length, 'row'),
  );
  return (
    <>
      <h3>
        {name === BY_ITEM ? 'By item' : toHeading(name) || 'Findings'}{' '}
        <span class="muted">{counts.join(', ') || 'none'}</span>
      </h3>
      <Table
        rows={rows}
        columns={[
          !byChange.has(undefined) && {
            heading: 'Change',
            class: 'nowrap',
            cell: ({ change }: Row) => change && <Badge {...CHANGE_BADGES[change]} />,
          },
          ...(rows.some((row) => 'item' in row) ? inferColumns(rows, ({ item }) => item, 'Item') : []),
          ...inferColumns(rows, ({ value }) => value, name === BY_ITEM || !name ? 'Value' : name),
        ]}
      />
    </>
  );
}
