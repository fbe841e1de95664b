import { formatCount } from '../../base/format.js';
import { groupBy } from '../../base/group-by.js';
import type { BatchReport } from '../report.js';
import { msBetween } from '../timeline.js';
import { Note, Tile } from './components.js';
import { formatTime } from './format.js';

const BUCKET_COUNT = 60;

export function BatchTimeline({ report }: { report: BatchReport }) {
  const { startedAt, endedAt, reportedAt, rounds, pauses, recoveries } = report;
  if (!startedAt) return <Note>No item has started.</Note>;
  const until = endedAt ?? reportedAt;
  const totalMs = msBetween(startedAt, until) + 1;
  const ended = report.items.filter((item) => item.startedAt && item.endedAt);
  const bucketOf = (time: string) => Math.floor((msBetween(startedAt, time) / totalMs) * BUCKET_COUNT);
  const buckets = [...groupBy(ended, (item) => bucketOf(item.endedAt ?? until))];
  const tallest = Math.max(1, ...buckets.map(([, items]) => items.length));
  const timeFormat = "d MMM, HH:mm:ss 'UTC'";
  return (
    <>
      <figure>
        <svg
          class="chart"
          viewBox={`0 0 ${BUCKET_COUNT} ${tallest}`}
          preserveAspectRatio="none"
          role="img"
          aria-label="Items that ended, over time"
        >
          {buckets.map(([x, items]) => {
            const red = items.filter(({ status }) => status !== 'completed').length;
            return (
              <>
                <rect class="good" x={x} width="0.85" y={tallest - items.length} height={items.length - red} />
                <rect class="bad" x={x} width="0.85" y={tallest - red} height={red} />
              </>
            );
          })}
        </svg>
        <figcaption class="muted">
          <span>{formatTime(startedAt, timeFormat)}</span>
          <span>Items by end time; red ones did not complete. The tallest bar is {formatCount(tallest, 'item')}.</span>
          <span>{formatTime(until, timeFormat)}</span>
        </figcaption>
      </figure>
      <dl class="tiles facts">
        <Tile name="Rounds" value={rounds} />
        <Tile name="Pauses" value={pauses.total} />
        <Tile name="Deadlines missed" value={pauses.late} />
        <Tile name="Recoveries" value={recoveries} />
      </dl>
      <Note>Each item has its own report, with its timeline and its code.</Note>
    </>
  );
}
