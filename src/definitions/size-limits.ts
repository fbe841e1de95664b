import { MB } from '../base/sizes.js';

/** The stated limits of size. Past one, the call or the run is refused with a message; nothing is cut. */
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
  /** A file that a hosted cell wrote, and all those of one run. A file past these is listed, and not saved. */
  file: 10 * MB,
  runFiles: 50 * MB,
} as const;
