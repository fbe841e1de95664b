import { groupBy } from '../../base/group-by.js';
import { formatCount, formatNumber } from '../../base/wording.js';
import type { BatchReport } from '../report.js';
import { msBetween } from '../timeline.js';
import { instant } from './format.js';
import { Note, Tile } from './parts.js';

const SLICES = 60;

export function BatchTimeline({ report }: { report: BatchReport }) {
  const { startedAt, endedAt, reportedAt, rounds, pauses, recoveries } = report;
  if (!startedAt) return <Note>No item has started.</Note>;
  const until = endedAt ?? reportedAt;
  const total = msBetween(startedAt, until) + 1;
  const ended = report.items.filter((item) => item.startedAt && item.endedAt);
  const slices = [
    ...groupBy(ended, (item) => Math.floor((msBetween(startedAt, item.endedAt ?? until) / total) * SLICES)),
  ];
  const tallest = Math.max(1, ...slices.map(([, items]) => items.length));
  const clock = "d MMM, HH:mm:ss 'UTC'";
  return (
    <>
      <figure>
        <svg
          class="chart"
          viewBox={`0 0 ${SLICES} ${tallest}`}
          preserveAspectRatio="none"
          role="img"
          aria-label="Items that ended, over time"
        >
          {slices.map(([x, items]) => {
            const short = items.filter(({ status }) => status !== 'completed').length;
            return (
              <>
                <rect class="good" x={x} width="0.85" y={tallest - items.length} height={items.length - short} />
                <rect class="bad" x={x} width="0.85" y={tallest - short} height={short} />
              </>
            );
          })}
        </svg>
        <figcaption class="muted">
          <span>{instant(startedAt, clock)}</span>
          <span>Items as they ended; red did not complete. The tallest bar is {formatCount(tallest, 'item')}.</span>
          <span>{instant(until, clock)}</span>
        </figcaption>
      </figure>
      <dl class="tiles facts">
        <Tile name="Rounds" value={formatNumber(rounds)} />
        <Tile name="Pauses" value={formatNumber(pauses.total)} />
        <Tile name="Deadlines missed" value={formatNumber(pauses.late)} />
        <Tile name="Recoveries" value={formatNumber(recoveries)} />
      </dl>
      <Note>Each item has a report of its own, with its timeline and its code.</Note>
    </>
  );
}
