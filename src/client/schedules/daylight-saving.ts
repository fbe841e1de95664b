// Temporal matches a calendar against local time. It therefore skips a time that the clocks jump over, and may fire
// twice at a time that occurs twice.

import { IANAZone } from 'luxon';
import { UsageError } from '../../base/errors.js';
import { type Cron, firingTimes, isZoneIndependent, parseCron } from './cron.js';

const MINUTE_MS = 60_000;
const WEEK_MS = 7 * 24 * 60 * MINUTE_MS;
/** This is long enough for any date to fall on every day of the week. */
const WEEKS_AHEAD = 12 * 53;

/** A range of local times, written as if they were UTC, that a clock change skips or repeats. */
interface ClockChange {
  from: Date;
  to: Date;
  repeated: boolean;
}

/** Throws if a clock change would skip or repeat one of the schedule's firings. */
export function checkDaylightSaving(cron: Cron, now = Date.now()): void {
  if (isZoneIndependent(cron)) return;
  const { text, timezone } = cron;
  const changes = findClockChanges(timezone, now);
  const conflict = findConflict(text, changes);
  if (!conflict) return;

  const [day, time] = [conflict.time.toISOString().slice(0, 10), conflict.time.toISOString().slice(11, 16)];
  const problem = conflict.repeated
    ? 'comes twice, so the job could fire twice'
    : 'never comes, so the job would not fire';
  const alternative = shiftHours(text).find((other) => !findConflict(other, changes));
  const fix = alternative ? `Use "${alternative}"` : 'Use other hours';
  throw new UsageError(
    `The clocks of ${timezone} change for daylight saving on ${day}, and ${time} ${problem}. ${fix}, or the time zone UTC.`,
  );
}

function findConflict(text: string, changes: ClockChange[]): { time: Date; repeated: boolean } | undefined {
  const inLocalTime = parseCron(text, 'UTC');
  for (const { from, to, repeated } of changes) {
    for (const time of firingTimes(inLocalTime, from, to)) return { time, repeated };
  }
  return undefined;
}

/** Returns alternative expressions that fire a few hours later or earlier on the same day. Later ones come first. */
function shiftHours(text: string): string[] {
  const fields = parseCron(text, 'UTC').expression.stringify().split(' ');
  const hour = Number(fields[1]);
  return [1, 2, 3, -1, -2]
    .filter((shift) => hour + shift >= 0 && hour + shift < 24)
    .map((shift) => fields.with(1, String(hour + shift)).join(' '));
}

function findClockChanges(timezone: string, now: number): ClockChange[] {
  const zone = IANAZone.create(timezone);
  const changes: ClockChange[] = [];
  const start = now - (now % MINUTE_MS);
  for (let week = 0; week < WEEKS_AHEAD; week++) {
    let [before, after] = [start + week * WEEK_MS, start + (week + 1) * WEEK_MS];
    const [oldOffset, newOffset] = [zone.offset(before), zone.offset(after)];
    if (oldOffset === newOffset) continue;
    // A binary search finds the minute at which the offset changes.
    while (after - before > MINUTE_MS) {
      const middle = before + Math.floor((after - before) / MINUTE_MS / 2) * MINUTE_MS;
      if (zone.offset(middle) === oldOffset) before = middle;
      else after = middle;
    }
    const from = new Date(after + Math.min(oldOffset, newOffset) * MINUTE_MS);
    const to = new Date(after + Math.max(oldOffset, newOffset) * MINUTE_MS - 1);
    changes.push({ from, to, repeated: newOffset < oldOffset });
  }
  return changes;
}
