export interface Timing {
  callWindow: number;
  margin: number;
  expiresAt?: string;
  /** The response's `Date` header. */
  date: string | null;
  /** From the response's headers to its end. */
  streamedMs: number;
}

/**
 * The milliseconds from the end of a response until its pause's deadline. The container's expiry is read against
 * the API's own clock, so ours may be wrong.
 */
export function timeToAnswer({ callWindow, margin, expiresAt, date, streamedMs }: Timing): number {
  const untilExpiry = Date.parse(expiresAt ?? '') - Date.parse(date ?? '') - streamedMs;
  return (Number.isNaN(untilExpiry) ? callWindow : Math.min(callWindow, untilExpiry)) - margin;
}
