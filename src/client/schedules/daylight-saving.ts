// Temporal matches a calendar against the clock on the wall. So it skips a time that the clocks jump over, and may
// fire twice at one that they pass twice.

import { IANAZone } from 'luxon';
import { UsageError } from '../../base/errors.js';
import { type Cron, ignoresZone, parseCron, timesOf } from './cron.js';

const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;
/** Long enough for a day of the month to fall on every weekday. */
const WEEKS_AHEAD = 12 * 53;

/** Times on the wall, written as if they were UTC's, that do not come exactly once. */
interface Change {
  from: Date;
  to: Date;
  repeated: boolean;
}

/** Refuses a schedule that would miss or double a firing. */
export function checkDaylightSaving(cron: Cron, now = Date.now()): void {
  if (ignoresZone(cron)) return;
  const { text, timezone } = cron;
  const changes = changesOf(timezone, now);
  const clash = firstClash(text, changes);
  if (!clash) return;

  const [day, time] = [clash.time.toISOString().slice(0, 10), clash.time.toISOString().slice(11, 16)];
  const fate = clash.repeated ? 'comes twice, so the job could fire twice' : 'never comes, so the job would not fire';
  const better = atOtherHours(text).find((other) => !firstClash(other, changes));
  const fix = better ? `Use "${better}"` : 'Use other hours';
  throw new UsageError(
    `The clocks of ${timezone} change for daylight saving on ${day}, and ${time} ${fate}. ${fix}, or the time zone UTC.`,
  );
}

function firstClash(text: string, changes: Change[]): { time: Date; repeated: boolean } | undefined {
  const onTheWall = parseCron(text, 'UTC');
  for (const { from, to, repeated } of changes) {
    for (const time of timesOf(onTheWall, from, to)) return { time, repeated };
  }
  return undefined;
}

/** The same expression, one to three hours later on the same day, or else earlier. */
function atOtherHours(text: string): string[] {
  const fields = parseCron(text, 'UTC').expression.stringify().split(' ');
  const hour = Number(fields[1]);
  return [1, 2, 3, -1, -2]
    .filter((shift) => hour + shift >= 0 && hour + shift < 24)
    .map((shift) => fields.with(1, String(hour + shift)).join(' '));
}

function changesOf(timezone: string, now: number): Change[] {
  const zone = IANAZone.create(timezone);
  const changes: Change[] = [];
  const start = now - (now % MINUTE);
  for (let week = 0; week < WEEKS_AHEAD; week++) {
    let [before, after] = [start + week * WEEK, start + (week + 1) * WEEK];
    const [old, next] = [zone.offset(before), zone.offset(after)];
    if (old === next) continue;
    while (after - before > MINUTE) {
      const middle = before + Math.floor((after - before) / MINUTE / 2) * MINUTE;
      if (zone.offset(middle) === old) before = middle;
      else after = middle;
    }
    const from = new Date(after + Math.min(old, next) * MINUTE);
    const to = new Date(after + Math.max(old, next) * MINUTE - 1);
    changes.push({ from, to, repeated: next < old });
  }
  return changes;
}
