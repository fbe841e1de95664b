import { DateTime, Duration } from 'luxon';
import { formatDollars, formatNumber } from '../../base/format.js';

export function formatCost(amount: number | null): string {
  return amount === null ? 'Unknown' : formatDollars(amount);
}

export function formatTime(at: string, format = "d MMM yyyy, HH:mm 'UTC'"): string {
  return DateTime.fromISO(at, { zone: 'utc', locale: 'en-US' }).toFormat(format);
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const precision = ms < 3_600_000 ? 1000 : 60_000;
  const rounded = Duration.fromMillis(Math.round(ms / precision) * precision, { locale: 'en-US' });
  return rounded
    .shiftTo('days', 'hours', 'minutes', 'seconds')
    .toHuman({ unitDisplay: 'narrow', showZeros: false })
    .replaceAll(',', '');
}

/** Turns a name from a schema into a heading: `paidTwice` and `paid_twice` both become "Paid twice". */
export function toHeading(name: string): string {
  const words = name
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (initial) => ` ${initial.toLowerCase()}`)
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ')
    .replace(/(?<=\p{L})\.(?=\p{L})/gu, ' › ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Removes the report's own id, which the page header already shows, from the start of a call's id. */
export function shortenCallId(call: string, { id }: { id: string }): string {
  return call.slice(id.length);
}

export function truncate(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength)}… [${formatNumber(text.length - maxLength)} more characters are in the JSON report]`;
}
