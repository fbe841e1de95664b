import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { Block, Message } from './request.js';

/** A transcript's blocks are a linked list from last to first, so a thread can grow without being copied. */
export interface BlockNode {
  readonly previous: BlockNode | undefined;
  readonly role: Message['role'];
  readonly startsMessage: boolean;
  readonly block: Block;
  /** The token count of this block and all blocks before it. */
  readonly tokens: number;
  digest?: string;
}

/** The hash ignores what does not change the prompt: key order, `cache_control` and null fields. */
export function hash(...values: unknown[]): string {
  const json = stringify(values, (key, value) => (key === 'cache_control' || value === null ? undefined : value));
  return createHash('sha256').update(`${json}`).digest('base64');
}

/** Hashes the list up to `last`. This is lazy and cached, because a round that only runs Python needs no digest. */
export function computeDigest(last: BlockNode | undefined): string {
  const unhashed: BlockNode[] = [];
  let lastHashed = last;
  for (; lastHashed && !lastHashed.digest; lastHashed = lastHashed.previous) unhashed.push(lastHashed);
  let digest = lastHashed?.digest ?? '';
  for (const node of unhashed.reverse()) {
    digest = hash(digest, node.role, node.block);
    node.digest = digest;
  }
  return digest;
}

/** A signature binds a thinking block to its text and to every block before it. */
export const signThinking = (thinking: string, before: BlockNode | undefined) => hash(computeDigest(before), thinking);

export function toMessages(last: BlockNode | undefined): { role: Message['role']; content: Block[] }[] {
  const messages = [];
  let blocks: Block[] = [];
  for (let node = last; node; node = node.previous) {
    blocks.push(node.block);
    if (!node.startsMessage) continue;
    messages.push({ role: node.role, content: blocks.reverse() });
    blocks = [];
  }
  return messages.reverse();
}
