import type { CallContext } from '../calls/context.js';
import type { ModelContext } from '../model/context.js';
import type { PythonPool } from './local/python-pool.js';

/** What the engine needs from the worker, during one attempt of an activity. */
export interface WorkerContext extends CallContext, ModelContext {
  /** The worker's Python processes, which run local cells. */
  pythonPool: PythonPool;
}
