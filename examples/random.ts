import { createHash } from 'node:crypto';

/** Returns an integer from `min` to `max` that depends only on the seed, so sample data is the same in every run. */
export function seededInt(min: number, max: number, ...seed: (string | number)[]): number {
  const bits = createHash('sha256').update(seed.join('/')).digest().readUInt32BE();
  return min + (bits % (max - min + 1));
}
