import { MB } from '../base/sizes.js';

/** The documented size limits. A call or run that exceeds a limit is refused with a message. Nothing is truncated. */
export const SIZE_LIMITS = {
  jobInput: 8 * MB,
  callInput: 8 * MB,
  callInputDepth: 100,
  /** A result for a script, which never enters the model's context. */
  result: 16 * MB,
  /** A result that the model reads: about 50,000 tokens. */
  directResult: 0.2 * MB,
  /** The images and documents of one direct result, as base64. */
  directMedia: 10 * MB,
  /** The Messages API's own limit on a request. */
  request: 32 * MB,
  /** All the results of one pause of a local cell. */
  localPause: 256 * MB,
  /** The files that hosted cells write: each file, and a run's total. A file over a limit is listed but not saved. */
  file: 10 * MB,
  runFiles: 50 * MB,
} as const;
