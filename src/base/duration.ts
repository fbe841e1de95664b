import ms from 'ms';
import { UsageError } from './errors.js';

/** Milliseconds, or text such as `'30s'`, `'4m'` or `'7d'`. */
export type Duration = number | string;

export function toMilliseconds(duration: Duration, label = 'The duration'): number {
  const value = typeof duration === 'string' && duration !== '' ? ms(duration as ms.StringValue) : duration;
  if (typeof value === 'number' && Number.isFinite(value) && value > 0) return Math.ceil(value);
  throw new UsageError(`${label} is ${JSON.stringify(duration)}. Give milliseconds above zero, or text such as '30s'.`);
}

export function formatDuration(milliseconds: number): string {
  return ms(Math.round(milliseconds));
}
