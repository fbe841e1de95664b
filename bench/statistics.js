export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export const formatNumber = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export function formatMedianAndRange(values) {
  const [middle, min, max] = [median(values), Math.min(...values), Math.max(...values)].map(formatNumber);
  return `${middle} (${min}–${max})`;
}

export async function collectSamples(count, measure) {
  const values = [];
  for (let index = 0; index < count; index++) values.push(await measure(index));
  return values;
}
