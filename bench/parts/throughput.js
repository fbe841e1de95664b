// Measures calls a second. The implementations take turns in each repeat, so a slow period affects all of them equally.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timeCommand } from '../cli.js';
import { formatMedianAndRange, formatNumber, median } from '../statistics.js';
import { expectedAnswer } from '../workload.js';

const BASELINES = ['textbook', 'dbos', 'sdk-runner'];
/** The textbook loop hangs once its transcript exceeds Temporal's 2 MiB limit on a payload. */
const MAX_TEXTBOOK_CALLS = 900;

function buildScenarios(scale) {
  const [calls, pauses, runs, slow] = [500, 100, 50, 2000].map((size) => Math.round(size * scale));
  return {
    [`one pause of ${calls} calls`]: { pauses: 1, callsPerPause: calls },
    'the same with a bulk tool': { pauses: 1, callsPerPause: calls, tool: 'look_up_bulk' },
    'the same as idempotent writes': { pauses: 1, callsPerPause: calls, tool: 'write' },
    [`${pauses} sequential calls`]: { pauses, callsPerPause: 1 },
    [`${runs} runs at once, 3 pauses of 20`]: { runs, pauses: 3, callsPerPause: 20 },
    [`one pause of ${formatNumber(slow)} calls that take 200 ms`]: { pauses: 1, callsPerPause: slow, ms: 200 },
  };
}

export async function measureThroughput(testbed, { scale, repeats }) {
  const implementations = { cli: { run: (workload) => runWithCli(testbed, workload) } };
  for (const name of ['durable-ptc', ...BASELINES]) implementations[name] = await testbed.startImplementation(name);
  const scenarios = [];

  for (const [title, workload] of Object.entries(buildScenarios(scale))) {
    const callsPerRun = workload.pauses * workload.callsPerPause;
    // The baselines have no bulk or write tools, so those scenarios reuse the baselines' rates from the first scenario.
    const rates = workload.tool ? { ...scenarios[0].rates } : {};
    const baselines = BASELINES.filter((name) => name !== 'textbook' || callsPerRun <= MAX_TEXTBOOK_CALLS);
    for (let repeat = 0; repeat <= repeats; repeat++) {
      for (const name of ['durable-ptc', 'cli', ...(workload.tool ? [] : baselines)]) {
        const { ms } = await implementations[name].run(workload);
        // The first repeat is a warm-up.
        rates[name] = repeat === 0 ? [] : [...rates[name], (callsPerRun * (workload.runs ?? 1) * 1000) / ms];
      }
    }
    scenarios.push({ title, rates });
    console.error(`${title}: done`);
  }
  const columns = ['library', 'command line', 'textbook Temporal', 'DBOS', 'SDK runner (not durable)'];
  const header = ['calls a second', ...columns, 'library / textbook', 'library / DBOS'];
  return { header, rows: scenarios.map(formatRow), scenarios };
}

/** Runs a workload through the command line, on the durable-ptc implementation's worker. Several runs form a batch. */
async function runWithCli({ env, directory }, { runs, ...input }) {
  if (!runs) {
    const result = await timeCommand(env, ['run', 'look-ups', '--input', JSON.stringify(input), '--json']);
    assert.equal(JSON.parse(result.stdout).text, expectedAnswer(input));
    return result;
  }
  const file = join(directory, 'items.json');
  writeFileSync(file, JSON.stringify(Array(runs).fill(input)));
  const result = await timeCommand(env, ['batch', 'look-ups', '--items', file, '--concurrency', `${runs}`, '--json']);
  assert.equal(JSON.parse(result.stdout).items.completed, runs);
  return result;
}

function formatRow({ title, rates }) {
  const formatRate = (name) => (rates[name] ? formatMedianAndRange(rates[name]) : 'not run');
  const ratioTo = (name) => (rates[name] ? `${(median(rates['durable-ptc']) / median(rates[name])).toFixed(1)}x` : '');
  return [title, ...['durable-ptc', 'cli', ...BASELINES].map(formatRate), ratioTo('textbook'), ratioTo('dbos')];
}
