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
 * The time from the end of a response until the deadline of its pause. The container's expiry is compared with the
 * response's `Date` header, so that it does not matter if this machine's clock is wrong.
 */
export function msUntilDeadline({ callWindow, margin, expiresAt, date, streamedMs }: ResponseTiming): number {
  const untilExpiry = Date.parse(expiresAt ?? '') - Date.parse(date ?? '') - streamedMs;
  return (Number.isNaN(untilExpiry) ? callWindow : Math.min(callWindow, untilExpiry)) - margin;
}
