import { groupBy } from '../../base/group-by.js';
import { formatCount, formatNumber } from '../../base/wording.js';
import { BY_ITEM, type Fact, type Finding } from '../findings.js';
import type { Changes, Report } from '../report.js';
import { instant, label } from './format.js';
import { Badge, type Mark, Note, STATUS, Tile } from './parts.js';
import { Table } from './table.js';
import { columnsOf, Value } from './values.js';

const CHANGES = {
  new: ['New', 'warn'],
  gone: ['Gone', 'good'],
  unchecked: ['Not checked again', 'bad'],
  unchanged: ['Unchanged', 'quiet'],
} satisfies Record<string, Mark>;

type Change = keyof typeof CHANGES;
type Row = Finding & { change?: Change };

const KINDS = Object.keys(CHANGES) as Change[];
const MOST_TILES = 12;
const TILE_CHARACTERS = 40;

export function Findings({ report }: { report: Report }) {
  const { findings, changes } = report;
  const rows: Row[] = changes
    ? KINDS.flatMap((change) => changes[change].map((row) => ({ ...row, change })))
    : findings.rows;
  const byList = groupBy(rows, ({ list }) => list);
  const lists = [...new Set([...findings.lists, ...byList.keys()])];
  const groups = groupBy(findings.facts, ({ group }) => group);
  const hasOutput = lists.length + findings.facts.length > 0;
  const words = report.kind === 'run' && report.text?.trim();
  return (
    <>
      {changes && <Against changes={changes} />}
      {!hasOutput && !words && <Note>There is no answer.</Note>}
      {!hasOutput && words && <p class="words">{words}</p>}
      <Facts facts={groups.get('') ?? []} group="" />
      {lists.map((name) => (
        <List name={name} rows={byList.get(name) ?? []} />
      ))}
      {[...groups].map(([group, facts]) => group && <Facts facts={facts} group={group} />)}
      {changes && changes.facts.length > 0 && <ChangedFacts facts={changes.facts} />}
      {hasOutput && words && words !== report.cells.at(-1)?.result?.stdout.trim() && (
        <>
          <h3>In Claude’s words</h3>
          <p class="words">{words}</p>
        </>
      )}
    </>
  );
}

function Against({ changes }: { changes: Changes }) {
  const { id, asOf, status } = changes.against;
  return (
    <Note>
      Set against <code>{id}</code>, as of {instant(asOf)}. A row that differs in any field counts as one gone and one
      new.
      {status !== 'completed' && (
        <strong> That one is marked “{STATUS[status][0]}”, so it may have missed rows that show as new.</strong>
      )}
    </Note>
  );
}

function Facts({ facts, group }: { facts: Fact[]; group: string }) {
  const tiles = facts.length <= MOST_TILES ? facts.filter(({ value }) => String(value).length <= TILE_CHARACTERS) : [];
  const nameOf = ({ name }: Fact) => label(group ? name.slice(group.length + 1) : name) || 'Answer';
  return (
    <>
      {group && <h3>{label(group)}</h3>}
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
          { head: 'Name', cell: nameOf },
          { head: 'Value', cell: (fact) => <Value {...fact} /> },
        ]}
      />
    </>
  );
}

function ChangedFacts({ facts }: Pick<Changes, 'facts'>) {
  return (
    <>
      <h3>Figures that have changed</h3>{' '}
      <Table
        rows={facts}
        columns={[
          { head: 'Name', cell: ({ name }) => label(name) },
          { head: 'Was', cell: ({ name, was }) => <Value name={name} value={was} /> },
          { head: 'Now', cell: ({ name, now }) => <Value name={name} value={now} /> },
        ]}
      />
    </>
  );
}

function List({ name, rows }: { name: string; rows: Row[] }) {
  const byChange = groupBy(rows, ({ change }) => change);
  const tally = [...byChange].map(([change, { length }]) =>
    change ? `${formatNumber(length)} ${CHANGES[change][0].toLowerCase()}` : formatCount(length, 'row'),
  );
  return (
    <>
      <h3>
        {name === BY_ITEM ? 'By item' : label(name) || 'Findings'}{' '}
        <span class="muted">{tally.join(', ') || 'none'}</span>
      </h3>
      <Table
        rows={rows}
        columns={[
          !byChange.has(undefined) && {
            head: 'Change',
            class: 'tight',
            cell: ({ change }: Row) => change && <Badge mark={CHANGES[change]} />,
          },
          ...(rows.some((row) => 'item' in row) ? columnsOf(rows, ({ item }) => item, 'Item') : []),
          ...columnsOf(rows, ({ value }) => value, name === BY_ITEM || !name ? 'Value' : name),
        ]}
      />
    </>
  );
}
