import { randomBytes } from 'node:crypto';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';

/** The emulator's response ids start with this, so that its usage figures are never mistaken for the real API's. */
export const EMULATED_ID_PREFIX = 'msg_emulated';

const MAX_ID_LENGTH = 200;

/** An id must be safe in Temporal, SQL and the terminal. `#` is reserved to separate a run id from a call number. */
export function checkId(id: string): void {
  if (id.length <= MAX_ID_LENGTH && /^[^\p{C}#]+$/u.test(id) && id === id.trim()) return;
  throw new UsageError(
    `${JSON.stringify(id.slice(0, MAX_ID_LENGTH))} cannot be an id. Use 1 to ${MAX_ID_LENGTH} printable characters, without "#" or spaces at the ends.`,
  );
}

export function callId(runId: string, seq: number): string {
  return `${runId}#${seq}`;
}

/** Splits a call id into its run id and call number. For a plain run id, `seq` is absent. */
export function parseCallId(id: string): { runId: string; seq?: number } {
  const [, runId = id, seq] = /^(.+)#(\d{1,9})$/.exec(id) ?? [];
  checkId(runId);
  return seq === undefined ? { runId } : { runId, seq: Number(seq) };
}

export function newId(job: string): string {
  return `${job}-${randomBytes(6).toString('hex')}`;
}

/** Returns a hash that is equal for two calls with the same tool and input. */
export function callDigest({ tool, input }: { tool: string; input: unknown }): string {
  return digest([tool, input]);
}
