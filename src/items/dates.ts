import { DateTime } from 'luxon';
import { z } from 'zod';
import type { Field } from './fields.js';
import { quote, Refusal } from './problems.js';
import { type Notation, settle } from './two-ways.js';

const SETTINGS = { locale: 'en-US', zone: 'utc' };

const ONE_WAY = parser([
  ...['yyyy-M-d', 'yyyy/M/d', 'yyyy.M.d', 'yyyyMMdd', 'd-MMM-yyyy', 'd-MMM-yy', 'd/MMM/yyyy'],
  ...['MMM', 'MMMM'].flatMap((month) => [`d ${month} yyyy`, `d ${month} yy`, `${month} d, yyyy`, `${month} d yyyy`]),
]);
// Neither has a short year after dashes: 15-08-03 is as often year-first.
const DAY_FIRST = parser(['d/M/yyyy', 'd/M/yy', 'd.M.yyyy', 'd.M.yy', 'd-M-yyyy']);
const MONTH_FIRST = parser(['M/d/yyyy', 'M/d/yy', 'M.d.yyyy', 'M.d.yy', 'M-d-yyyy']);
const CLOCK = parser(['H:mm:ss', 'H:mm', 'h:mm:ss a', 'h:mm a', 'h:mma']);

const TIME =
  /(?:T|,? )(\d\d?:\d\d(?::\d\d)?)(?:(?<=:\d\d:\d\d)[.,](\d+))?( ?[ap]m)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$/i;

function parser(formats: string[]): (text: string) => DateTime<true> | undefined {
  const parsers = formats.map((format) => DateTime.buildFormatParser(format, SETTINGS));
  return (text) => {
    for (const format of parsers) {
      const parsed = DateTime.fromFormatParser(text, format, SETTINGS);
      // Luxon's `yy` also takes three digits, which are a slip of the hand.
      if (parsed.isValid && parsed.year >= 1000) return parsed;
    }
    return undefined;
  };
}

/** A column repeats its days and its times of day, and parsing is the slow part. */
function remembered<Value>(compute: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    if (!known.has(text)) known.set(text, compute(text));
    return known.get(text) as Value;
  };
}

function days(): Notation<'dmy' | 'mdy', string> {
  return {
    ways: ['dmy', 'mdy'],
    flag: '--date-order',
    read: remembered((text) => {
      const day = ONE_WAY(text)?.toISODate();
      return [day ?? DAY_FIRST(text)?.toISODate(), day ?? MONTH_FIRST(text)?.toISODate()];
    }),
    explain: (text) =>
      /^\d{5}(?:[.,]\d+)?$/.test(text)
        ? "looks like a spreadsheet's serial number for a date. Format the column as dates and save it again"
        : 'is not a date. Write it like 2024-01-31',
  };
}

/** Reads a column of dates, with or without times, into the ISO spelling that the field accepts. */
export function dateReader(
  field: Field,
  column: string[],
  order: 'dmy' | 'mdy' | undefined,
): (text: string) => string | Refusal {
  const withoutTime = (text: string) => text.replace(TIME, '');
  const readDay = settle(days(), column.map(withoutTime), order);
  const readClock = remembered((text) => CLOCK(text)?.toISOTime({ includeOffset: false }).slice(0, 8));

  return (text) => {
    const day = readDay(withoutTime(text));
    if (day instanceof Refusal) return day;
    const [, time = '0:00', fraction = '', half = '', zone = ''] = TIME.exec(text) ?? [];
    const clock = readClock(time + half);
    if (!clock) return new Refusal(`${quote(text)} has no valid time of day`);
    if (field.kind === 'datetime') return spell(field, `${day}T${clock}`, fraction, zone);
    if (clock === '00:00:00' && !Number(fraction)) return day;
    return new Refusal(`${quote(text)} has a time of day, which a date would lose. Remove it, or use z.iso.datetime()`);
  };
}

/** Always with a zone, if the field allows one: `new Date` reads a time without it by the worker's own clock. */
function spell(field: Field, local: string, fraction: string, zone: string): string | Refusal {
  const accepts = (text: string) => field.types.some((type) => z.safeParse(type, text).success);
  const keepsLocal = !zone && field.types.some(({ _zod }) => 'local' in _zod.def && _zod.def.local);
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.slice(3).replace(':', '') || '00'}` : 'Z';
  const decimals = fraction && `.${fraction}`;
  const asWritten = `${local}${decimals}${keepsLocal ? '' : offset}`;
  if (accepts(asWritten)) return asWritten;

  const utc = DateTime.fromISO(local + offset, SETTINGS)
    .toISO()
    ?.slice(0, 19);
  const spellings = utc ? [`${utc}${decimals}Z`, `${utc}.${fraction.padEnd(3, '0')}Z`] : [];
  return spellings.find(accepts) ?? asWritten;
}
