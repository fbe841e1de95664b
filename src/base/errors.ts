/** The caller asked for something that cannot be done. The message names the cause and the fix. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A service cannot be reached. The message names the service and the fix. */
export class ServiceError extends Error {
  override readonly name = 'ServiceError';
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a host with several IP addresses as an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Puts `prefix` before the message of a `UsageError`. Any other error is returned unchanged. */
export function withPrefix(prefix: string, error: unknown): unknown {
  return error instanceof UsageError ? new UsageError(`${prefix}: ${error.message}`) : error;
}

/** A `.catch` handler that turns Temporal's "workflow not found" error into `undefined`, and rethrows any other. */
export function ignoreWorkflowNotFound(error: unknown): undefined {
  if (Object(error).name === 'WorkflowNotFoundError') return undefined;
  throw error;
}
