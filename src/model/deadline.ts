export interface ResponseTiming {
  callWindow: number;
  margin: number;
  expiresAt?: string;
  /** The response's `Date` header. */
  date: string | null;
  /** The time from the response's headers to its end. */
  streamedMs: number;
}

/**
 * Returns the time from the end of a response to its pause's deadline, which is `margin` earlier than the API's. The
 * container's expiry is compared with the response's `Date` header, in case this machine's clock is wrong.
 */
export function msUntilDeadline({ callWindow, margin, expiresAt, date, streamedMs }: ResponseTiming): number {
  const untilExpiry = Date.parse(expiresAt ?? '') - Date.parse(date ?? '') - streamedMs;
  return (Number.isNaN(untilExpiry) ? callWindow : Math.min(callWindow, untilExpiry)) - margin;
}
