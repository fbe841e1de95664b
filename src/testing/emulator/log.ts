import { blocksOf, type Request } from './wire.js';

/** One request to `POST /v1/messages`. */
export interface LoggedRequest {
  /** Counts from 1. */
  number: number;
  bytes: number;
  /** Absent until there is a response. */
  status?: number;
  stream?: boolean;
  thread?: 'create' | 'continue';
  /** Whether it brings tool results to a container. */
  continuation?: boolean;
  /** The container that the request names. */
  container?: string;
  stopReason?: string;
  error?: string;
  /** The type of the fault that struck it. */
  fault?: string;
  /** Only with `keepBodies`. */
  body?: unknown;
}

export function summarize({ stream = false, thread, container, messages }: Request): Partial<LoggedRequest> {
  const hasResults = blocksOf(messages.at(-1)?.content ?? []).some(({ type }) => type === 'tool_result');
  return { stream, thread: thread?.type, container, continuation: hasResults && container !== undefined };
}
