import { formatNumber, median } from './statistics.js';

const BARS = [
  ['durable-ptc', 'durable-ptc', '#1f6f5c'],
  ['dbos', 'DBOS', '#8a94a6'],
  ['textbook', 'textbook Temporal', '#c3c9d4'],
];
const [WIDTH, LABEL_WIDTH, MAX_BAR_LENGTH, ROW_HEIGHT] = [720, 140, 500, 18];

/** Returns an SVG bar chart of the median rates of the durable implementations. Each scenario has its own scale. */
export function renderChart(scenarios) {
  const elements = [];
  let y = 34;
  for (const { title, rates } of scenarios) {
    const bars = BARS.flatMap(([name, label, fill]) => (rates[name] ? { label, fill, rate: median(rates[name]) } : []));
    const maxRate = Math.max(...bars.map(({ rate }) => rate));
    y += 24;
    elements.push(`<text x="12" y="${y}" font-weight="bold">${title}</text>`);
    y += 6;
    for (const { label, fill, rate } of bars) {
      const length = Math.round((rate / maxRate) * MAX_BAR_LENGTH);
      elements.push(
        `<text x="${LABEL_WIDTH - 8}" y="${y + 12}" text-anchor="end">${label}</text>`,
        `<rect x="${LABEL_WIDTH}" y="${y}" width="${length}" height="${ROW_HEIGHT - 3}" fill="${fill}"/>`,
        `<text x="${LABEL_WIDTH + length + 6}" y="${y + 12}">${formatNumber(rate)}</text>`,
      );
      y += ROW_HEIGHT;
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y + 12}" width="${WIDTH}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-size="16">Calls a second (more is better)</text>
${elements.join('\n')}
</svg>\n`;
}
