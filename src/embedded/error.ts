/** The embedded services cannot run. The message gives the cause and the way out, and needs no stack trace. */
export class EmbeddedError extends Error {
  override name = 'EmbeddedError';
}

/** A program says why it failed in the last lines of its output. */
export const lastLines = (output: string): string => output.trim().split('\n').slice(-3).join('\n');
