// Cron expressions are converted to Temporal's calendar specs, because Temporal's own parser differs from standard cron
// in two cases: an expression with six fields, and a day of the month combined with a day of the week.

import { type CalendarSpecDescription, DAYS_OF_WEEK, MONTHS, type ScheduleSpecDescription } from '@temporalio/client';
import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { DateTime, IANAZone } from 'luxon';
import { messageOf, UsageError } from '../../base/errors.js';

export interface Cron {
  text: string;
  timezone: string;
  expression: CronExpression;
}

export function parseCron(text: string, timezone = 'UTC'): Cron {
  // Temporal needs a zone's name in the correct case, and does not accept a bare offset.
  if (!/^[A-Z]/.test(timezone) || !IANAZone.isValidZone(timezone)) {
    throw new UsageError(`"${timezone}" is not a time zone. Use an IANA name, such as Europe/London.`);
  }
  const invalidCron = (reason: string) => new UsageError(`The cron expression "${text}" cannot be used: ${reason}.`);
  const fields = text.trim().split(/\s+/);
  const withSeconds = fields.length === 7 && fields.pop() === '*';
  if (!withSeconds && fields.length !== (text.startsWith('@') ? 1 : 5)) {
    throw invalidCron('give five fields (minute, hour, day, month, weekday), or seven, with seconds first and * last');
  }
  if (/#|\b\d*(L|W|LW|H)\b/i.test(text)) throw invalidCron('Temporal does not support L, W, H or #');
  try {
    const expression = CronExpressionParser.parse(fields.join(' '), { tz: timezone });
    expression.next();
    return { text, timezone, expression };
  } catch (error) {
    throw invalidCron(messageOf(error));
  }
}

/** Yields the times at which the expression fires from `from` to `to`, inclusive. */
export function* firingTimes({ expression }: Cron, from: Date, to: Date): Generator<Date> {
  expression.reset(new Date(from.getTime() - 1));
  for (let time = expression.next().toDate(); time <= to; time = expression.next().toDate()) yield time;
}

/** The zone makes no difference if the expression fires in every hour of every day and the offset is whole hours. */
export function isZoneIndependent({ timezone, expression: { fields } }: Cron): boolean {
  const everyDay = [fields.dayOfMonth, fields.month, fields.dayOfWeek].every(({ isWildcard }) => isWildcard);
  const offsets = [0, 6].map((months) => DateTime.now().setZone(timezone).plus({ months }).offset);
  return everyDay && fields.hour.values.length === 24 && offsets.every((minutes) => minutes % 60 === 0);
}

/** Prefers UTC, because in zones east of UTC, Temporal skips an hour of firings when the clocks go back. */
export function toScheduleSpec(cron: Cron): { calendars: CalendarSpecDescription[]; timezone: string } {
  return { calendars: toCalendars(cron), timezone: isZoneIndependent(cron) ? 'UTC' : cron.timezone };
}

/** Returns the expression and the zone that `toScheduleSpec` stored in the calendar's comment. */
export function readCronFromSpec({ calendars }: ScheduleSpecDescription): { cron: string; timezone: string } {
  const [timezone = '', ...fields] = calendars?.[0]?.comment?.split(' ') ?? [];
  return { cron: fields.join(' '), timezone };
}

/** Temporal fires when any calendar matches, so cron's "this day of the month or that weekday" needs two calendars. */
function toCalendars({ text, timezone, expression: { fields } }: Cron): CalendarSpecDescription[] {
  const numbers = (values: readonly (number | string)[]) => toRanges(values.map(Number), (value) => value);
  const weekdays = (values: readonly (number | string)[]) =>
    toRanges([...new Set(values.map((day) => Number(day) % 7))], (day) => DAYS_OF_WEEK[day] ?? 'SUNDAY');
  const calendar = {
    second: numbers(fields.second.values),
    minute: numbers(fields.minute.values),
    hour: numbers(fields.hour.values),
    dayOfMonth: numbers(fields.dayOfMonth.values),
    month: toRanges(fields.month.values, (month) => MONTHS[month - 1] ?? 'JANUARY'),
    year: [],
    dayOfWeek: weekdays(fields.dayOfWeek.values),
    comment: `${timezone} ${text}`.slice(0, 200),
  };
  if (fields.dayOfMonth.isWildcard || fields.dayOfWeek.isWildcard) return [calendar];
  return [
    { ...calendar, dayOfWeek: [{ start: 'SUNDAY', end: 'SATURDAY', step: 1 }] },
    { ...calendar, dayOfMonth: [{ start: 1, end: 31, step: 1 }] },
  ];
}

function toRanges<Unit>(values: readonly number[], unit: (value: number) => Unit) {
  const sorted = values.toSorted((a, b) => a - b);
  const ends = sorted.filter((value) => !values.includes(value + 1));
  return sorted
    .filter((value) => !values.includes(value - 1))
    .map((start, index) => ({ start: unit(start), end: unit(ends[index] ?? start), step: 1 }));
}
