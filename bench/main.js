// npm run bench -- [PART...] [--scale N] [--repeats N] [--chart FILE]. docs/performance.md describes the method.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { renderChart } from './chart.js';
import { startMockApi } from './mock-api.js';
import { measureCosts } from './parts/costs.js';
import { measureExecutionModes } from './parts/execution.js';
import { measureMemory } from './parts/memory.js';
import { measureProcesses } from './parts/processes.js';
import { measureStartUp } from './parts/start-up.js';
import { measureThroughput } from './parts/throughput.js';
import { startTestbed } from './testbed.js';

const PARTS = {
  throughput: measureThroughput,
  costs: measureCosts,
  memory: measureMemory,
  'start-up': measureStartUp,
  execution: measureExecutionModes,
  processes: measureProcesses,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string' }, repeats: { type: 'string' }, chart: { type: 'string' } },
});
const settings = { scale: Number(values.scale ?? 1), repeats: Number(values.repeats ?? 5) };
const unknown = positionals.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(', ')}.`);

console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const testbed = await startTestbed(startMockApi);
  const { header, rows, scenarios } = await PARTS[name](testbed, settings).finally(testbed.close);
  const markdownLines = [header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`);
  console.log(`\n${markdownLines.join('\n')}`);
  if (scenarios && values.chart) writeFileSync(values.chart, renderChart(scenarios));
}
