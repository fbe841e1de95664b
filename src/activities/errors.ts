// Converts errors to Temporal failures. A failure's text is stored in workflow history, so it must have no user data.

import { log } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { UsageError } from '../base/errors.js';

/** Returns a failure that makes Temporal retry the activity, after `delayMs` if that is given. */
export function retryableFailure(message: string, delayMs?: number): ApplicationFailure {
  const nextRetryDelay = delayMs === undefined ? undefined : Math.max(1, Math.round(delayMs));
  const failure = ApplicationFailure.create({ type: 'TryAgain', message, nextRetryDelay, category: 'BENIGN' });
  failure.stack = '';
  return failure;
}

/** For activities that do not use `runActivity`. A `UsageError` fails the activity, and any other error is retried. */
export function retryUnlessUsageError<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    if (error instanceof UsageError) throw ApplicationFailure.nonRetryable(error.message, 'UsageError');
    log.warn('The journal cannot be used', { failure: Object(error).name, code: Object(error).code });
    throw retryableFailure('The journal cannot be used.');
  });
}
