export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export const figure = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** The median, with the least and the most. */
export function spread(values) {
  return `${figure(median(values))} (${figure(Math.min(...values))}–${figure(Math.max(...values))})`;
}

export async function repeat(times, measure) {
  const values = [];
  for (let time = 0; time < times; time++) values.push(await measure(time));
  return values;
}
