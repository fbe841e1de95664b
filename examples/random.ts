import { createHash } from 'node:crypto';

/** A whole number from `least` to `most` that depends on the labels alone, so sample data is the same in every run. */
export function draw(least: number, most: number, ...labels: (string | number)[]): number {
  const bits = createHash('sha256').update(labels.join('/')).digest().readUInt32BE();
  return least + (bits % (most - least + 1));
}
