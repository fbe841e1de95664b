import { DateTime, Duration } from 'luxon';
import { formatDollars, formatNumber } from '../../base/wording.js';

export function cost(amount: number | null): string {
  return amount === null ? 'Unknown' : formatDollars(amount);
}

export function instant(at: string, format = "d MMM yyyy, HH:mm 'UTC'"): string {
  return DateTime.fromISO(at, { zone: 'utc', locale: 'en-US' }).toFormat(format);
}

export function span(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const precision = ms < 3_600_000 ? 1000 : 60_000;
  const rounded = Duration.fromMillis(Math.round(ms / precision) * precision, { locale: 'en-US' });
  return rounded
    .shiftTo('days', 'hours', 'minutes', 'seconds')
    .toHuman({ unitDisplay: 'narrow', showZeros: false })
    .replaceAll(',', '');
}

/** A name from a schema, as a heading: `paidTwice` and `paid_twice` give "Paid twice". */
export function label(name: string): string {
  const words = name
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (initial) => ` ${initial.toLowerCase()}`)
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ')
    .replace(/(?<=\p{L})\.(?=\p{L})/gu, ' › ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** A call's id, without what the page's heading has said already. */
export function shortId(call: string, { id }: { id: string }): string {
  return call.slice(id.length);
}

/** The start of a long text, with a word of how much is left out. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most)}… [${formatNumber(text.length - most)} more characters are in the JSON report]`;
}
