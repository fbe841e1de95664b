// Turns our errors into Temporal's failures. A failure's text enters workflow history, so it holds no user data.

import { log } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { UsageError } from '../base/errors.js';

/** The failure that makes Temporal retry the activity. */
export function retryableFailure(message: string, delayMs?: number): ApplicationFailure {
  const nextRetryDelay = delayMs === undefined ? undefined : Math.max(1, Math.round(delayMs));
  const failure = ApplicationFailure.create({ type: 'TryAgain', message, nextRetryDelay, category: 'BENIGN' });
  failure.stack = '';
  return failure;
}

/** For an activity that has no run to fail. A `UsageError` goes back to the workflow, and any other is retried. */
export function retryUnlessUsageError<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    if (error instanceof UsageError) throw ApplicationFailure.nonRetryable(error.message, 'UsageError');
    log.warn('The journal cannot be used', { failure: Object(error).name, code: Object(error).code });
    throw retryableFailure('The journal cannot be used.');
  });
}
