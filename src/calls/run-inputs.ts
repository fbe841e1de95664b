import { LRUCache } from 'lru-cache';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { KeyContext } from '../definitions/tool.js';
import type { Sql } from '../journal/journal.js';
import { readScriptGlobals } from '../journal/script-globals.js';

/** Caches the inputs of runs, which every call of a tool gets in its context. A run's input never changes. */
export class RunInputs {
  readonly #cache: LRUCache<string, { input: unknown }>;

  constructor(sql: Sql) {
    this.#cache = new LRUCache({
      max: 5000,
      maxSize: 8 * SIZE_LIMITS.jobInput,
      sizeCalculation: ({ input }) => JSON.stringify(input).length,
      fetchMethod: (runId) => readScriptGlobals(sql, runId),
      ignoreFetchAbort: true,
    });
  }

  async createKeyContext({ runId, job, asOf }: Omit<KeyContext, 'input'>): Promise<KeyContext> {
    return { runId, job, asOf, input: (await this.#cache.forceFetch(runId)).input };
  }
}
