import { formatDollars, formatNumber, joinLines, joinParagraphs, joinPhrases } from '../../base/wording.js';
import type { Agreement, Comparison, MeasuredRun } from '../../client/compare.js';
import { findJob } from '../../definitions/config.js';
import { newId } from '../../definitions/ids.js';
import type { Run } from '../../definitions/run.js';
import { createRunRequest } from '../../engine/run-request.js';
import { jsonArgument } from '../json-argument.js';
import { loadProject } from '../project.js';
import { EXIT_STATUS, quoted, renderProgress, renderTable } from '../render.js';
import { type GlobalOptions, interruptSignal, print, printNotice, progressLine } from '../terminal.js';
import { checkOwnWorker, inWorkspace, withWorker } from '../workspace.js';

const OUTPUTS: Record<Agreement, string> = {
  same: 'The outputs agree.',
  reordered: 'The outputs agree, but for the order of their rows.',
  different: 'The outputs differ.',
  unknown: 'The outputs cannot be compared: that takes an `output` schema, and an answer from both runs.',
};

export default async function compare(options: GlobalOptions & { input?: string }, name: string): Promise<void> {
  const project = await loadProject(options);
  const input = options.input === undefined ? undefined : await jsonArgument('--input', options.input);
  // Checked before any service starts.
  await createRunRequest(project.config, name, input, { id: newId(name), pinned: false });
  const jobs = [findJob(project.config, name)];
  await checkOwnWorker(project, true, jobs);

  await inWorkspace(project, jobs, async (workspace) => {
    const signal = interruptSignal();
    printNotice('Running the job twice as a dry run: with programmatic calls, and then with direct ones.');
    const show = progressLine();
    const onProgress = (run: Run) => show(joinPhrases(run.id, renderProgress(run, false)));
    try {
      const comparison = await withWorker(workspace, () =>
        workspace.client.compare(name, input, { signal, onProgress }),
      );
      print(options, comparison, render);
      process.exitCode = EXIT_STATUS[comparison.programmatic.status] || EXIT_STATUS[comparison.direct.status];
    } catch (error) {
      if (!signal.aborted) throw error;
      printNotice('The comparison is cancelled.');
      process.exitCode = 130;
    }
  });
}

function render({ programmatic, direct, outputs, writes, estimated }: Comparison): string {
  const row = (
    name: string,
    read: (run: MeasuredRun) => number | null,
    show: (value: number) => string = formatNumber,
  ) => {
    const [ours, theirs] = [read(programmatic), read(direct)];
    const ratio = ours && theirs !== null ? `${(theirs / ours).toFixed(1)}x` : '';
    return [name, ...[ours, theirs].map((value) => (value === null ? 'unknown' : show(value))), ratio];
  };
  const mark = estimated ? ' (estimate)' : '';
  const table = renderTable([
    ['', 'PROGRAMMATIC', 'DIRECT', 'DIRECT / PROGRAMMATIC'],
    ['Status', programmatic.status, direct.status],
    row('Rounds', ({ rounds }) => rounds),
    row('Calls', ({ calls }) => calls.total),
    row(`Input tokens${mark}`, inputTokens),
    row(`Output tokens${mark}`, ({ usage }) => usage.outputTokens),
    row(`Cost${mark}`, ({ usage }) => usage.costUsd, formatDollars),
    row(
      `Time${mark}`,
      ({ ms }) => ms,
      (ms) => `${(ms / 1000).toFixed(1)} s`,
    ),
  ]);
  const against = `durable-ptc report ${quoted(direct.id)} --against ${quoted(programmatic.id)} --out compare.html`;
  const notes = [
    ...[programmatic, direct].map(({ id, error }) => error && `${id}: ${error}`),
    OUTPUTS[outputs],
    outputs === 'different' && `See how: ${against}`,
    writes === 'different' && 'They would not have done the same writes.',
    writes === 'same' && direct.skippedWrites.length > 0 && 'They would have done the same writes.',
    estimated && 'The emulator played the model, so these are estimates and say nothing of how Claude would do.',
    `Runs: ${programmatic.id} (programmatic), ${direct.id} (direct)`,
  ];
  return joinParagraphs(table, joinLines(...notes));
}

function inputTokens({ usage }: Run): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}
