import { randomBytes } from 'node:crypto';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';

/** How the id of each of the emulator's responses begins, so that its figures are never taken for the API's. */
export const EMULATED_ID_PREFIX = 'msg_emulated';

const MOST_ID_CHARACTERS = 200;

/** An id goes into Temporal, SQL and the terminal, and `#` parts it from a call's number. */
export function checkId(id: string): void {
  if (id.length <= MOST_ID_CHARACTERS && /^[^\p{C}#]+$/u.test(id) && id === id.trim()) return;
  throw new UsageError(
    `${JSON.stringify(id.slice(0, MOST_ID_CHARACTERS))} cannot be an id. Use 1 to ${MOST_ID_CHARACTERS} printable characters, without "#" or spaces at the ends.`,
  );
}

export function callId(runId: string, seq: number): string {
  return `${runId}#${seq}`;
}

/** The run and the call's number that an id names. A run's own id gives no number. */
export function parseCallId(id: string): { runId: string; seq?: number } {
  const [, runId = id, seq] = /^(.+)#(\d{1,9})$/.exec(id) ?? [];
  checkId(runId);
  return seq === undefined ? { runId } : { runId, seq: Number(seq) };
}

export function newId(job: string): string {
  return `${job}-${randomBytes(6).toString('hex')}`;
}

/** The same for two calls that ask the same thing. */
export function callDigest({ tool, input }: { tool: string; input: unknown }): string {
  return digest([tool, input]);
}
