import { formatCount, joinPhrases } from '../../base/format.js';
import { parseCallId } from '../../definitions/ids.js';
import type { RunReport } from '../report.js';
import { msBetween, type Pause, type TimelineEvent } from '../timeline.js';
import { type Color, Note, STATUS_BADGES } from './components.js';
import { describeDecider, describeVerdict } from './effects.js';
import { formatDuration, formatTime } from './format.js';
import { Table } from './table.js';

const HALF_DAY_MS = 12 * 3_600_000;
/** A short event still gets a bar that can be seen. */
const MIN_BAR_WIDTH = 0.012;

const REMINDER_CAUSES = {
  unfinished_cell: 'a script had not run to its end',
  result: 'Claude had not submitted a result',
};

type PauseEvent = Extract<TimelineEvent, Pause>;

interface TimelineRow extends Pick<TimelineEvent, 'at' | 'ms'> {
  title: string;
  detail?: string;
  color: Color;
  /** The row's pause that came closest to its deadline. */
  closestPause?: PauseEvent;
}

export function Timeline({ report }: { report: RunReport }) {
  const rows = buildRows(report.timeline);
  const start = rows[0]?.at;
  if (!start) return <Note>No worker has started the run.</Note>;
  const totalMs = Math.max(1, msBetween(start, report.endedAt ?? report.reportedAt));
  const timeFormat = totalMs > HALF_DAY_MS ? 'd MMM, HH:mm:ss' : 'HH:mm:ss';
  const fractionAt = (at: string, plusMs = 0) => (msBetween(start, at) + plusMs) / totalMs;
  const eventCell = ({ title, detail }: TimelineRow) => (
    <>
      {title} <span class="muted">{detail}</span>
    </>
  );
  const barCell = ({ at, ms, color }: TimelineRow) => (
    <Bar from={fractionAt(at)} to={fractionAt(at, ms)} color={color} />
  );
  const deadlineCell = ({ closestPause }: TimelineRow) => closestPause && describeDeadline(closestPause);
  return (
    <>
      <Table
        rows={rows}
        visibleRows={100}
        printAllRows={false}
        columns={[
          { heading: 'Time (UTC)', class: 'nowrap', cell: ({ at }) => formatTime(at, timeFormat) },
          { heading: 'Event', class: 'wide', cell: eventCell },
          { heading: 'When', cell: barCell },
          { heading: 'Took', class: 'number', cell: ({ ms }) => ms > 0 && formatDuration(ms) },
          rows.some(({ closestPause }) => closestPause) && { heading: 'Deadline', class: 'number', cell: deadlineCell },
        ]}
      />
      <Note>
        A script pauses while its calls are answered. If a pause misses its deadline, the script is replayed from the
        journal, and no write is repeated.
      </Note>
    </>
  );
}

/** `from` and `to` are fractions of the full width. This is SVG because the page's policy forbids style attributes. */
function Bar({ from, to, color }: { from: number; to: number; color: Color }) {
  const width = Math.min(1, Math.max(to - from, MIN_BAR_WIDTH));
  const percent = (fraction: number) => `${(fraction * 100).toFixed(1)}%`;
  return (
    <svg class={`bar ${color}`} aria-hidden="true">
      <rect x={percent(Math.min(from, 1 - width))} width={percent(width)} height="100%" rx="2" />
    </svg>
  );
}

function msToDeadline({ allowedMs, ms }: PauseEvent): number {
  return (allowedMs ?? Number.POSITIVE_INFINITY) - ms;
}

function describeDeadline(pause: PauseEvent) {
  const left = msToDeadline(pause);
  return left < 0 ? <strong>missed by {formatDuration(-left)}</strong> : `${formatDuration(left)} to spare`;
}

function hasProblem(pause: PauseEvent): boolean {
  return pause.failedAttempts + pause.unanswered > 0 || msToDeadline(pause) < 0;
}

/** A script that makes its calls one by one pauses thousands of times, so consecutive normal pauses share a row. */
function buildRows(events: TimelineEvent[]): TimelineRow[] {
  const rows: (TimelineRow | PauseEvent[])[] = [];
  for (const event of events) {
    const last = rows.at(-1);
    if (event.kind !== 'pause') rows.push({ ...event, ...describeEvent(event) });
    else if (hasProblem(event)) rows.push(summarizePauses([event]));
    else if (Array.isArray(last)) last.push(event);
    else rows.push([event]);
  }
  return rows.map((row) => (Array.isArray(row) ? summarizePauses(row) : row));
}

function summarizePauses(pauses: PauseEvent[]): TimelineRow {
  const [first, last] = [pauses[0], pauses.at(-1)] as [PauseEvent, PauseEvent];
  const sum = (field: 'calls' | 'failedAttempts' | 'fromJournal' | 'unanswered') =>
    pauses.reduce((count, pause) => count + pause[field], 0);
  const closestPause = pauses.reduce((a, b) => (msToDeadline(b) < msToDeadline(a) ? b : a));
  const details = [
    [...new Set(pauses.flatMap(({ tools }) => tools))].join(', '),
    sum('failedAttempts') > 0 && formatCount(sum('failedAttempts'), 'failed attempt'),
    sum('fromJournal') > 0 && `${formatCount(sum('fromJournal'), 'answer')} from the journal`,
    sum('unanswered') > 0 && `${formatCount(sum('unanswered'), 'call')} with no answer`,
  ];
  const calls = formatCount(sum('calls'), 'call');
  return {
    at: first.at,
    ms: msBetween(first.at, last.at) + last.ms,
    title: pauses.length > 1 ? `${calls} in ${formatCount(pauses.length, 'pause')}` : calls,
    detail: joinPhrases(...details),
    color: hasProblem(first) ? 'warn' : 'good',
    closestPause: closestPause.allowedMs === null ? undefined : closestPause,
  };
}

function describeEvent(event: Exclude<TimelineEvent, Pause>): Pick<TimelineRow, 'title' | 'detail' | 'color'> {
  switch (event.kind) {
    case 'start':
      return { title: 'Started', color: 'neutral' };
    case 'round':
      return {
        title: `Round ${event.round}`,
        detail: `Claude wrote ${formatCount(event.outputTokens, 'token')}`,
        color: 'info',
      };
    case 'recovery':
      return { title: 'Recovery', detail: event.cause, color: 'warn' };
    case 'retry':
      return { title: 'Retried', detail: 'a person retried the run', color: 'warn' };
    case 'reminder':
      return { title: 'Reminder', detail: REMINDER_CAUSES[event.about], color: 'warn' };
    case 'decision':
      return {
        title: `${describeVerdict(event)} by ${describeDecider(event)}`,
        detail: `${event.tool} #${parseCallId(event.call).seq}`,
        color: 'neutral',
      };
    case 'end':
      return { title: STATUS_BADGES[event.status].text, color: STATUS_BADGES[event.status].color };
  }
}
