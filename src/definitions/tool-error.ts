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
