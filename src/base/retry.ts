/** Thrown to have the running activity retried. The message enters workflow history, so it must be a fixed phrase. */
export class RetryableError extends Error {
  constructor(
    message: string,
    readonly delayMs?: number,
  ) {
    super(message);
  }
}
