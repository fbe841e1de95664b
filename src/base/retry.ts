/** Makes Temporal retry the current activity. The message is stored in workflow history, so it must be fixed text. */
export class RetryableError extends Error {
  constructor(
    message: string,
    readonly delayMs?: number,
  ) {
    super(message);
  }
}
