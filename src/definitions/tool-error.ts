const TOOL_ERROR = Symbol.for('durable-ptc.ToolError');

/**
 * Throw this to decline a call. Claude gets the message, and the call is not retried. Thrown on a write's first
 * attempt, it also guarantees that the write changed nothing.
 */
export class ToolError extends Error {
  override readonly name = 'ToolError';
  readonly [TOOL_ERROR] = true;
  /**
   * Whether this is a normal outcome. If not, the run ends `incomplete`. The default is true for a read, and false for
   * a write.
   */
  readonly expected?: boolean;

  constructor(message?: string, { expected, ...options }: ErrorOptions & { expected?: boolean } = {}) {
    super(message, options);
    this.expected = expected;
  }
}

/** `instanceof ToolError` would not be enough, because a config file can load a second copy of this package. */
export function isToolError(error: unknown): error is ToolError {
  return error instanceof Object && TOOL_ERROR in error;
}
