import { log } from '@temporalio/activity';
import { BATCH_CANCELLED, TERMINATED } from '../../definitions/run.js';
import { stopBatch } from '../../journal/batches.js';
import { stopRun } from '../../journal/runs.js';
import type { BatchActivities } from '../../workflows/protocol.js';
import { tryAgain } from '../supervised.js';
import type { Workshop } from '../workshop.js';
import { batchTurn } from './turn.js';

export function batchActivities(shop: Workshop): BatchActivities {
  return {
    ptcBatchTurn: (id) => persistently(batchTurn(shop, id)),
    ptcBatchCancel: (id) => persistently(stopBatch(shop.journal, id, BATCH_CANCELLED)),
    ptcItemTerminated: (id) => persistently(stopRun(shop.journal, id, TERMINATED)),
  };
}

/** Has Temporal try again whatever went wrong, and keeps the error's text out of workflow history. */
export function persistently<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    log.warn('The journal cannot be used', { failure: Object(error).name, code: Object(error).code });
    throw tryAgain('The journal cannot be used.');
  });
}
