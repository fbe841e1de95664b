import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { Block, Message } from './wire.js';

/** The last block of a transcript. Earlier ones are shared, so a thread grows without being copied. */
export interface History {
  readonly previous: History | undefined;
  readonly role: Message['role'];
  readonly opensMessage: boolean;
  readonly block: Block;
  /** Of this block and all before it. */
  readonly tokens: number;
  digest?: string;
}

/** Blind to what a client may change without changing the prompt: key order, cache marks and null fields. */
export function hash(...values: unknown[]): string {
  const json = stringify(values, (key, value) => (key === 'cache_control' || value === null ? undefined : value));
  return createHash('sha256').update(`${json}`).digest('base64');
}

/** Worked out on demand and kept, since a round in which the model does not speak needs none. */
export function digestOf(history: History | undefined): string {
  const unhashed: History[] = [];
  let known = history;
  for (; known && !known.digest; known = known.previous) unhashed.push(known);
  let digest = known?.digest ?? '';
  for (const entry of unhashed.reverse()) {
    digest = hash(digest, entry.role, entry.block);
    entry.digest = digest;
  }
  return digest;
}

/** A signature binds a thinking block to its text and to all that came before it. */
export const signatureOf = (thinking: string, before: History | undefined) => hash(digestOf(before), thinking);

export function messagesOf(history: History | undefined): { role: Message['role']; content: Block[] }[] {
  const messages = [];
  let blocks: Block[] = [];
  for (let entry = history; entry; entry = entry.previous) {
    blocks.push(entry.block);
    if (!entry.opensMessage) continue;
    messages.push({ role: entry.role, content: blocks.reverse() });
    blocks = [];
  }
  return messages.reverse();
}
