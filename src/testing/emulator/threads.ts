import { LRUCache } from 'lru-cache';
import { ApiError } from './api-error.js';
import { hash } from './block-list.js';
import type { ModelConfig } from './model-config.js';
import { extractText, type Request } from './request.js';
import type { Transcript } from './transcript.js';

export const THREADS_BETA = 'message-threads-2026-08-12';

export interface Thread {
  config: ModelConfig;
  transcript: Transcript;
  /** The total size of the thread's requests, as an estimate of the memory that it uses. */
  bytes: number;
  /** Whether the last response was an unfinished turn, which a request can continue without a new message. */
  unfinished?: boolean;
}

const threadError = (errorCode: string, message: string, status = 400) => new ApiError(status, message, { errorCode });

/** Stores each thread under the id of its last response. The oldest are evicted, as they may be by the API. */
export class ThreadStore {
  readonly #open = new LRUCache<string, Thread>({ max: 10_000, maxSize: 256e6, sizeCalculation: ({ bytes }) => bytes });
  readonly #continued = new LRUCache<string, true>({ max: 50_000 });
  readonly #inFlight = new Set<string>();

  save(id: string, thread: Thread): void {
    this.#open.set(id, thread);
  }

  /** Calls `use` with a copy of the thread, one request at a time. If `use` throws, the thread is unchanged. */
  async continue<Value>(id: string, request: Request, use: (thread: Thread) => Promise<Value>): Promise<Value> {
    if (this.#inFlight.has(id)) throw threadError('thread_continue_in_flight', `Another request is continuing ${id}.`);
    if (this.#continued.has(id)) throw threadError('thread_already_continued', `${id} has already been continued.`);
    const thread = this.#open.get(id);
    if (!thread) throw threadError('thread_not_found', `No thread was found for ${id}.`, 404);
    const changed = findChangedFields(request, thread.config).join(', ');
    if (changed) throw threadError('thread_fingerprint_mismatch', `These differ from the thread's values: ${changed}.`);
    this.#inFlight.add(id);
    try {
      const value = await use({ ...thread, transcript: thread.transcript.clone() });
      this.#open.delete(id);
      this.#continued.set(id, true);
      return value;
    } finally {
      this.#inFlight.delete(id);
    }
  }

  clear(): void {
    this.#open.clear();
  }
}

function findChangedFields({ model, system, tools }: Request, config: ModelConfig): string[] {
  const changed = [];
  if (model !== config.model) changed.push('model');
  if (system !== undefined && extractText(system) !== config.system) changed.push('system');
  if (tools !== undefined && hash(tools) !== hash(config.tools)) changed.push('tools');
  return changed;
}
