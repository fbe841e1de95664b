// npm run bench -- [PART...] [--scale N] [--repeats N] [--chart FILE]. docs/performance.md has the method.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { openArena } from './arena.js';
import { chartOf } from './chart.js';
import { contest } from './parts/contest.js';
import { costs } from './parts/costs.js';
import { execution } from './parts/execution.js';
import { memory } from './parts/memory.js';
import { processes } from './parts/processes.js';
import { startUp } from './parts/start-up.js';

const PARTS = { contest, costs, memory, 'start-up': startUp, execution, processes };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string' }, repeats: { type: 'string' }, chart: { type: 'string' } },
});
const settings = { scale: Number(values.scale ?? 1), repeats: Number(values.repeats ?? 5) };
const unknown = positionals.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(', ')}.`);

console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const arena = await openArena();
  const { table, races } = await PARTS[name](arena, settings).finally(arena.close);
  const lines = table
    .toSpliced(
      1,
      0,
      table[0].map(() => '---'),
    )
    .map((row) => `| ${row.join(' | ')} |`);
  console.log(`\n${lines.join('\n')}`);
  if (races && values.chart) writeFileSync(values.chart, chartOf(races));
}
