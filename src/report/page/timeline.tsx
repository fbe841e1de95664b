import { formatCount, joinPhrases } from '../../base/wording.js';
import { parseCallId } from '../../definitions/ids.js';
import type { RunReport } from '../report.js';
import { msBetween, type Pause, type TimelineEvent } from '../timeline.js';
import { VERDICTS } from './effects.js';
import { instant, span } from './format.js';
import { Bar, Note, STATUS, type Tone } from './parts.js';
import { Table } from './table.js';

type PauseEvent = Extract<TimelineEvent, Pause>;

interface Line extends Pick<TimelineEvent, 'at' | 'ms'> {
  title: string;
  detail?: string;
  tone: Tone;
  /** The pause that came nearest to its deadline. */
  tightest?: PauseEvent;
}

export function Timeline({ report }: { report: RunReport }) {
  const lines = linesOf(report.timeline);
  const start = lines[0]?.at;
  if (!start) return <Note>No worker has taken the run up.</Note>;
  const total = Math.max(1, msBetween(start, report.endedAt ?? report.reportedAt));
  const clock = total > 43_200_000 ? 'd MMM, HH:mm:ss' : 'HH:mm:ss';
  return (
    <>
      <Table
        rows={lines}
        brief
        open={100}
        columns={[
          { head: 'Time (UTC)', class: 'tight', cell: ({ at }) => instant(at, clock) },
          {
            head: 'Event',
            class: 'wide',
            cell: ({ title, detail }) => (
              <>
                {title} <span class="muted">{detail}</span>
              </>
            ),
          },
          {
            head: 'When',
            cell: ({ at, ms, tone }) => (
              <Bar from={msBetween(start, at) / total} to={(msBetween(start, at) + ms) / total} tone={tone} />
            ),
          },
          { head: 'Took', class: 'number', cell: ({ ms }) => ms > 0 && span(ms) },
          lines.some(({ tightest }) => tightest) && {
            head: 'Deadline',
            class: 'number',
            cell: ({ tightest }) => tightest && deadlineOf(tightest),
          },
        ]}
      />
      <Note>
        A script pauses while its calls are answered. Where a pause has a deadline and misses it, the script is run
        again from the record, and no write is repeated.
      </Note>
    </>
  );
}

function msLeft({ allowedMs, ms }: PauseEvent): number {
  return (allowedMs ?? Number.POSITIVE_INFINITY) - ms;
}

function deadlineOf(pause: PauseEvent) {
  const left = msLeft(pause);
  return left < 0 ? <strong>missed by {span(-left)}</strong> : `${span(left)} to spare`;
}

function isEventful(pause: PauseEvent): boolean {
  return pause.failedAttempts + pause.unanswered > 0 || msLeft(pause) < 0;
}

/** A script that makes its calls one by one pauses thousands of times, so uneventful pauses in a row share a line. */
function linesOf(events: TimelineEvent[]): Line[] {
  const lines: (Line | PauseEvent[])[] = [];
  for (const event of events) {
    const last = lines.at(-1);
    if (event.kind !== 'pause') lines.push({ ...event, ...describe(event) });
    else if (isEventful(event)) lines.push(lineOf([event]));
    else if (Array.isArray(last)) last.push(event);
    else lines.push([event]);
  }
  return lines.map((line) => (Array.isArray(line) ? lineOf(line) : line));
}

function lineOf(pauses: PauseEvent[]): Line {
  const [first, last] = [pauses[0], pauses.at(-1)] as [PauseEvent, PauseEvent];
  const sum = (which: 'calls' | 'failedAttempts' | 'fromJournal' | 'unanswered') =>
    pauses.reduce((total, pause) => total + pause[which], 0);
  const tightest = pauses.reduce((a, b) => (msLeft(b) < msLeft(a) ? b : a));
  const details = [
    [...new Set(pauses.flatMap(({ tools }) => tools))].join(', '),
    sum('failedAttempts') > 0 && formatCount(sum('failedAttempts'), 'failed attempt'),
    sum('fromJournal') > 0 && `${formatCount(sum('fromJournal'), 'answer')} from the record`,
    sum('unanswered') > 0 && `${formatCount(sum('unanswered'), 'call')} with no answer`,
  ];
  return {
    at: first.at,
    ms: msBetween(first.at, last.at) + last.ms,
    title: `${formatCount(sum('calls'), 'call')}${pauses.length > 1 ? ` in ${formatCount(pauses.length, 'pause')}` : ''}`,
    detail: joinPhrases(...details),
    tone: isEventful(first) ? 'warn' : 'good',
    tightest: tightest.allowedMs === null ? undefined : tightest,
  };
}

function describe(event: Exclude<TimelineEvent, Pause>): Pick<Line, 'title' | 'detail' | 'tone'> {
  switch (event.kind) {
    case 'start':
      return { title: 'Started', tone: 'quiet' };
    case 'round':
      return {
        title: `Round ${event.round}`,
        detail: `Claude wrote ${formatCount(event.outputTokens, 'token')}`,
        tone: 'info',
      };
    case 'recovery':
      return { title: 'Recovery', detail: event.cause, tone: 'warn' };
    case 'retry':
      return { title: 'Retried', detail: 'a person took the run up again', tone: 'warn' };
    case 'reminder':
      return { title: 'Reminder', detail: 'Claude had handed in no answer', tone: 'warn' };
    case 'decision':
      return {
        title: `${VERDICTS[event.verdict]} by ${event.by}`,
        detail: `${event.tool} #${parseCallId(event.call).seq}`,
        tone: 'quiet',
      };
    case 'end':
      return { title: STATUS[event.status][0], tone: STATUS[event.status][1] };
  }
}
