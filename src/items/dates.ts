import { DateTime } from 'luxon';
import { z } from 'zod';
import { type AmbiguousFormat, createColumnParser } from './ambiguity.js';
import type { Field } from './fields.js';
import { InvalidValue, quote } from './problems.js';

const LUXON_OPTIONS = { locale: 'en-US', zone: 'utc' };

const parseUnambiguous = createParser([
  ...['yyyy-M-d', 'yyyy/M/d', 'yyyy.M.d', 'yyyyMMdd', 'd-MMM-yyyy', 'd-MMM-yy', 'd/MMM/yyyy'],
  ...['MMM', 'MMMM'].flatMap((month) => [`d ${month} yyyy`, `d ${month} yy`, `${month} d, yyyy`, `${month} d yyyy`]),
]);
// Neither list has a two-digit year after dashes, because 15-08-03 is just as often written with the year first.
const parseDayFirst = createParser(['d/M/yyyy', 'd/M/yy', 'd.M.yyyy', 'd.M.yy', 'd-M-yyyy']);
const parseMonthFirst = createParser(['M/d/yyyy', 'M/d/yy', 'M.d.yyyy', 'M.d.yy', 'M-d-yyyy']);
const parseTime = createParser(['H:mm:ss', 'H:mm', 'h:mm:ss a', 'h:mm a', 'h:mma']);

/** Captures the time, the fraction of a second, AM or PM, and the time zone. */
const TIME_SUFFIX =
  /(?:T|,? )(\d\d?:\d\d(?::\d\d)?)(?:(?<=:\d\d:\d\d)[.,](\d+))?( ?[ap]m)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$/i;

function createParser(formats: string[]): (text: string) => DateTime<true> | undefined {
  const parsers = formats.map((format) => DateTime.buildFormatParser(format, LUXON_OPTIONS));
  return (text) => {
    for (const format of parsers) {
      const parsed = DateTime.fromFormatParser(text, format, LUXON_OPTIONS);
      // Luxon's `yy` also takes three digits, but a three-digit year is a typing error.
      if (parsed.isValid && parsed.year >= 1000) return parsed;
    }
    return undefined;
  };
}

/** Parsing is slow, and a column repeats the same dates and times many times. */
function memoize<Value>(compute: (text: string) => Value): (text: string) => Value {
  const cache = new Map<string, Value>();
  return (text) => {
    if (!cache.has(text)) cache.set(text, compute(text));
    return cache.get(text) as Value;
  };
}

function createDateFormat(): AmbiguousFormat<'dmy' | 'mdy'> {
  return {
    conventions: ['dmy', 'mdy'],
    flag: '--date-order',
    parse: memoize((text) => {
      const day = parseUnambiguous(text)?.toISODate();
      return [day ?? parseDayFirst(text)?.toISODate(), day ?? parseMonthFirst(text)?.toISODate()];
    }),
    explainInvalid: (text) =>
      /^\d{5}(?:[.,]\d+)?$/.test(text)
        ? "looks like a spreadsheet's serial number for a date. Format the column as dates and save it again"
        : 'is not a date. Write it like 2024-01-31',
  };
}

/** Returns a parser that converts a date, with or without a time, to the ISO 8601 format that the field accepts. */
export function createDateParser(field: Field, column: string[], order: 'dmy' | 'mdy' | undefined) {
  const stripTime = (text: string) => text.replace(TIME_SUFFIX, '');
  const parseDay = createColumnParser(createDateFormat(), column.map(stripTime), order);
  const toIsoTime = memoize((text) => parseTime(text)?.toISOTime({ includeOffset: false }).slice(0, 8));

  return (text: string): string | InvalidValue => {
    const day = parseDay(stripTime(text));
    if (day instanceof InvalidValue) return day;
    const [, time = '0:00', fraction = '', amPm = '', zone = ''] = TIME_SUFFIX.exec(text) ?? [];
    const isoTime = toIsoTime(time + amPm);
    if (!isoTime) return new InvalidValue(`${quote(text)} has no valid time of day`);
    if (field.kind === 'datetime') return formatDateTime(field, `${day}T${isoTime}`, fraction, zone);
    if (isoTime === '00:00:00' && !Number(fraction)) return day;
    return new InvalidValue(
      `${quote(text)} has a time of day, which a date would lose. Remove it, or use z.iso.datetime()`,
    );
  };
}

/** Adds a time zone unless the field takes local times, because `new Date` would assume the worker's own zone. */
function formatDateTime(field: Field, local: string, fraction: string, zone: string): string {
  const accepts = (text: string) => field.types.some((type) => z.safeParse(type, text).success);
  const keepsLocal = !zone && field.types.some(({ _zod }) => 'local' in _zod.def && _zod.def.local);
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.slice(3).replace(':', '') || '00'}` : 'Z';
  const decimals = fraction && `.${fraction}`;
  const asWritten = `${local}${decimals}${keepsLocal ? '' : offset}`;
  if (accepts(asWritten)) return asWritten;

  const instant = DateTime.fromISO(local + offset, LUXON_OPTIONS);
  const utc = instant.toISO()?.slice(0, 19);
  const candidates = utc ? [`${utc}${decimals}Z`, `${utc}.${fraction.padEnd(3, '0')}Z`] : [];
  return candidates.find(accepts) ?? asWritten;
}
