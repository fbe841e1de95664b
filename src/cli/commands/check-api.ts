import { formatDollars, joinLines, joinParagraphs } from '../../base/format.js';
import { type ApiCheck, checkApi } from '../../testing/live-check/check-api.js';
import { requireCredentials } from '../credentials.js';
import { EXIT_STATUS } from '../exit-status.js';
import { findNearestConfig, loadProject } from '../project.js';
import { renderTable } from '../render.js';
import { type GlobalOptions, print, printNotice } from '../terminal.js';

type Options = GlobalOptions & { model?: string; maxCost?: number };

export default async function runApiCheck(options: Options): Promise<void> {
  // This command works without a project. Inside one, it uses the config's client and prices.
  const inProject = options.config !== undefined || findNearestConfig() !== undefined;
  const config = inProject ? (await loadProject(options)).config : { jobs: [] };
  await requireCredentials(config);
  const onQuestion = (question: string) => printNotice(`Trying: ${question}`);
  const result = await checkApi({ ...config, model: options.model, maxCostUsd: options.maxCost, onQuestion });
  print(options, result, renderApiCheck);
  if (result.readings.some(({ found }) => found === null)) process.exitCode = EXIT_STATUS.incomplete;
}

function renderApiCheck({ model, costUsd, emulated, readings, emulatorOptions }: ApiCheck): string {
  const table = renderTable([
    ['QUESTION', 'API', 'EMULATOR', ''],
    ...readings.map(({ question, found, expected, differs }) => [
      question,
      String(found ?? 'not settled'),
      String(expected),
      differs ? 'differs' : '',
    ]),
  ]);
  const notes = [
    ...readings.map(({ option, note }) => note && `${option}: ${note}`),
    readings.some(({ differs }) => differs)
      ? `To make the emulator match these answers, give it these options: ${JSON.stringify(emulatorOptions)}`
      : "No answer differs from the emulator's default.",
    `This cost ${formatDollars(costUsd)} in tokens, on ${model}.`,
    emulated && 'These answers came from the emulator, and not from the real API.',
  ];
  return joinParagraphs(table, joinLines(...notes));
}
