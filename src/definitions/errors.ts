const TOOL_ERROR = Symbol.for('durable-ptc.ToolError');

/**
 * A tool's own "no": its message goes to Claude, the call is not retried, and the run can still complete.
 * From a write's first attempt it also promises that nothing happened.
 */
export class ToolError extends Error {
  override readonly name = 'ToolError';
  readonly [TOOL_ERROR] = true;
}

/** Not `instanceof`: a config file can load a second copy of this package. */
export function isToolError(error: unknown): error is ToolError {
  return error instanceof Object && TOOL_ERROR in error;
}

/** The caller asked for something that cannot be done. The message names the cause and the fix. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A service cannot be reached. The message names it and the fix. */
export class ServiceError extends Error {
  override readonly name = 'ServiceError';
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with two addresses as an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Catches Temporal's error for a workflow that it does not have. */
export function ifMissing(error: unknown): undefined {
  if (Object(error).name === 'WorkflowNotFoundError') return undefined;
  throw error;
}

const THREW = ' threw an exception';

/** A run's error for an exception that is not ours. Its text may hold secrets, so `withoutException` can cut it off. */
export function describeException(who: string, exception: unknown): string {
  return `${who}${THREW}: ${messageOf(exception)}`;
}

export function withoutException(error: string): string {
  const at = error.indexOf(`${THREW}: `);
  return at === -1 ? error : `${error.slice(0, at)}${THREW}. \`durable-ptc status\` has its text.`;
}
