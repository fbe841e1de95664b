import { formatDollars, formatNumber, joinLines, joinParagraphs, joinPhrases } from '../../base/format.js';
import type { Agreement, Comparison, MeasuredRun } from '../../client/compare.js';
import { newId } from '../../definitions/ids.js';
import type { Run } from '../../definitions/run.js';
import { createRunRequest } from '../../engine/run-request.js';
import { EXIT_STATUS } from '../exit-status.js';
import { withJobWorkspace } from '../job-workspace.js';
import { readJsonOption } from '../json-option.js';
import { loadProject } from '../project.js';
import { countInputTokens, renderProgress, renderTable } from '../render.js';
import { shellQuote } from '../render-text.js';
import {
  createInterruptSignal,
  createProgressPrinter,
  type GlobalOptions,
  print,
  printNotice,
  reportInterrupt,
} from '../terminal.js';
import { withInProcessWorker } from '../workspace.js';

const AGREEMENT_NOTES: Record<Agreement, string> = {
  same: 'The outputs agree.',
  reordered: 'The outputs agree, except for the order of their rows.',
  different: 'The outputs differ.',
  unknown: 'The outputs cannot be compared: that needs an `output` schema and an answer from both runs.',
};

export default async function compare(options: GlobalOptions & { input?: string }, jobName: string): Promise<void> {
  const project = await loadProject(options);
  const input = await readJsonOption('--input', options.input);
  // Creating the request validates it before any service starts.
  await createRunRequest(project.config, jobName, input, { id: newId(jobName), pinned: false });

  await withJobWorkspace(project, { jobName, needsModel: true }, async (workspace) => {
    const signal = createInterruptSignal();
    printNotice('Running the job twice as a dry run: with programmatic calls, and then with direct ones.');
    const showProgress = createProgressPrinter();
    const onProgress = (run: Run) => showProgress(joinPhrases(run.id, renderProgress(run, false)));
    const runBoth = () => workspace.client.compare(jobName, input, { signal, onProgress });
    try {
      const comparison = await withInProcessWorker(workspace, runBoth);
      print(options, comparison, renderComparison);
      process.exitCode = EXIT_STATUS[comparison.programmatic.status] || EXIT_STATUS[comparison.direct.status];
    } catch (error) {
      reportInterrupt(error, signal, 'The comparison is cancelled.');
    }
  });
}

function renderComparison({ programmatic, direct, outputs, writes, estimated }: Comparison): string {
  const row = (label: string, read: (run: MeasuredRun) => number | null, format = (n: number) => formatNumber(n)) => {
    const values = [read(programmatic), read(direct)] as const;
    const ratio = values[0] && values[1] !== null ? `${(values[1] / values[0]).toFixed(1)}x` : '';
    return [label, ...values.map((value) => (value === null ? 'unknown' : format(value))), ratio];
  };
  const suffix = estimated ? ' (estimate)' : '';
  const table = renderTable([
    ['', 'PROGRAMMATIC', 'DIRECT', 'DIRECT / PROGRAMMATIC'],
    ['Status', programmatic.status, direct.status],
    row('Rounds', ({ rounds }) => rounds),
    row('Calls', ({ calls }) => calls.total),
    row(`Input tokens${suffix}`, ({ usage }) => countInputTokens(usage)),
    row(`Output tokens${suffix}`, ({ usage }) => usage.outputTokens),
    row(`Cost${suffix}`, ({ usage }) => usage.costUsd, formatDollars),
    row(`Time${suffix}`, ({ ms }) => ms, formatSeconds),
  ]);
  const reportCommand = `durable-ptc report ${shellQuote(direct.id)} --against ${shellQuote(programmatic.id)}`;
  const notes = [
    ...[programmatic, direct].map(({ id, error }) => error && `${id}: ${error}`),
    AGREEMENT_NOTES[outputs],
    outputs === 'different' && `See how: ${reportCommand} --out compare.html`,
    writes === 'different' && 'They would not have done the same writes.',
    writes === 'same' && direct.skippedWrites.length > 0 && 'They would have done the same writes.',
    estimated && 'The model was emulated, so these are estimates and do not show how Claude would do.',
    `Runs: ${programmatic.id} (programmatic), ${direct.id} (direct)`,
  ];
  return joinParagraphs(table, joinLines(...notes));
}

const formatSeconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
