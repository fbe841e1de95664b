import { ApplicationFailure, log } from '@temporalio/activity';
import { messageOf, UsageError } from '../base/errors.js';
import { tryAgain } from './supervised.js';

/**
 * For an activity that has no run to fail. A mistake of the caller's goes back to it. Anything else is tried again,
 * and its text stays out of workflow history.
 */
export function persistently<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    if (error instanceof UsageError) throw ApplicationFailure.nonRetryable(messageOf(error), 'UsageError');
    log.warn('The journal cannot be used', { failure: Object(error).name, code: Object(error).code });
    throw tryAgain('The journal cannot be used.');
  });
}
