import { type Request, toBlocks } from './request.js';

/** One request to `POST /v1/messages`. */
export interface LoggedRequest {
  /** Requests are numbered from 1. */
  number: number;
  bytes: number;
  /** The HTTP status, which is absent until the response is sent. */
  status?: number;
  stream?: boolean;
  thread?: 'create' | 'continue';
  /** Whether the request sends tool results to a container. */
  continuation?: boolean;
  /** The container that the request names. */
  container?: string;
  stopReason?: string;
  error?: string;
  /** The type of the injected fault that affected the request. */
  fault?: string;
  /** The body is logged only with `keepBodies`. */
  body?: unknown;
}

export function summarizeRequest({ stream = false, thread, container, messages }: Request): Partial<LoggedRequest> {
  const hasResults = toBlocks(messages.at(-1)?.content ?? []).some(({ type }) => type === 'tool_result');
  return { stream, thread: thread?.type, container, continuation: hasResults && container !== undefined };
}
