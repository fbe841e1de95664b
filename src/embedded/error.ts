/** The embedded services cannot run. The message names the cause and the fix, and needs no stack trace. */
export class EmbeddedError extends Error {
  override name = 'EmbeddedError';
}

/** Returns the end of a program's output, which is where the reason for a failure is printed. */
export const getLastLines = (output: string): string => output.trim().split('\n').slice(-3).join('\n');
