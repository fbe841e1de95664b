import { LRUCache } from 'lru-cache';
import { ApiError } from './api-error.js';
import { hash } from './history.js';
import type { Setup } from './setup.js';
import type { Transcript } from './transcript.js';
import { type Request, textOf } from './wire.js';

export const THREADS_BETA = 'message-threads-2026-08-12';

export interface Thread {
  setup: Setup;
  transcript: Transcript;
  /** All that was uploaded to it, as a measure of the memory that it holds. */
  bytes: number;
  /** Whether its last response was an unfinished turn, which goes on with no new message. */
  unfinished?: boolean;
}

const refusal = (errorCode: string, message: string, status = 400) => new ApiError(status, message, { errorCode });

/** Conversations by the id of their last response. The oldest are forgotten, as the API may forget them. */
export class Threads {
  readonly #open = new LRUCache<string, Thread>({ max: 10_000, maxSize: 256e6, sizeCalculation: ({ bytes }) => bytes });
  readonly #continued = new LRUCache<string, true>({ max: 50_000 });
  readonly #inFlight = new Set<string>();

  save(id: string, thread: Thread): void {
    this.#open.set(id, thread);
  }

  /** Lends a thread to one request. If that request fails, the thread can still be continued. */
  async continue<Value>(id: string, request: Request, use: (thread: Thread) => Promise<Value>): Promise<Value> {
    if (this.#inFlight.has(id)) throw refusal('thread_continue_in_flight', `Another request is continuing ${id}.`);
    if (this.#continued.has(id)) throw refusal('thread_already_continued', `${id} has already been continued.`);
    const thread = this.#open.get(id);
    if (!thread) throw refusal('thread_not_found', `No thread was found for ${id}.`, 404);
    const changed = changedFields(request, thread.setup).join(', ');
    if (changed) throw refusal('thread_fingerprint_mismatch', `These differ from the thread's values: ${changed}.`);
    this.#inFlight.add(id);
    try {
      const value = await use({ ...thread, transcript: thread.transcript.fork() });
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

function changedFields({ model, system, tools }: Request, setup: Setup): string[] {
  const changed = {
    model: model !== setup.model,
    system: system !== undefined && textOf(system) !== setup.system,
    tools: tools !== undefined && hash(tools) !== hash(setup.tools),
  };
  return Object.entries(changed).flatMap(([field, differs]) => (differs ? [field] : []));
}
