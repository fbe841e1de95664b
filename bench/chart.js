import { figure, median } from './statistics.js';

const BARS = [
  ['durable-ptc', 'durable-ptc', '#1f6f5c'],
  ['dbos', 'DBOS', '#8a94a6'],
  ['textbook', 'textbook Temporal', '#c3c9d4'],
];
const [WIDTH, LEFT, LONGEST, BAR] = [720, 140, 500, 18];

/** The durable peers' medians as SVG. Each race has its own scale. */
export function chartOf(races) {
  const parts = [];
  let y = 34;
  for (const { name, rates } of races) {
    const bars = BARS.flatMap(([peer, label, fill]) => (rates[peer] ? { label, fill, rate: median(rates[peer]) } : []));
    const best = Math.max(...bars.map(({ rate }) => rate));
    y += 24;
    parts.push(`<text x="12" y="${y}" font-weight="bold">${name}</text>`);
    y += 6;
    for (const { label, fill, rate } of bars) {
      const length = Math.round((rate / best) * LONGEST);
      parts.push(
        `<text x="${LEFT - 8}" y="${y + 12}" text-anchor="end">${label}</text>`,
        `<rect x="${LEFT}" y="${y}" width="${length}" height="${BAR - 3}" fill="${fill}"/>`,
        `<text x="${LEFT + length + 6}" y="${y + 12}">${figure(rate)}</text>`,
      );
      y += BAR;
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + 12}" width="${WIDTH}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-size="16">Calls a second (more is better)</text>
${parts.join('\n')}
</svg>\n`;
}
