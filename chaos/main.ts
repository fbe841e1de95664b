// The entry point of `npm run chaos`. docs/chaos.md describes the method.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { createInterruptSignal, createProgressPrinter, print, printNotice } from '../dist/cli/terminal.js';
import { measureHandOver } from './hand-over.js';
import { testRealWindow } from './real-window.js';
import { hasPassed, renderReport } from './report.js';
import { runWithFaults } from './run-with-faults.js';
import { startTestbed, type Testbed } from './testbed.js';

const program = new Command('npm run chaos --').option('--local', "run the scripts in the workers' sandbox");
const getExecution = () => (program.opts().local ? 'local' : 'hosted');

function parsePositiveInt(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 1 or more.');
}

const exit = (passed: boolean) => void process.stdout.write('', () => process.exit(passed ? 0 : 1));

async function runOnTestbed(callWindow: string, test: (testbed: Testbed) => Promise<boolean>): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-chaos-'));
  const testbed = await startTestbed(directory, { execution: getExecution(), callWindow });
  // A frozen worker cannot notice that this process has exited, so it has to be killed.
  process.once('exit', () => {
    for (const worker of testbed.workers) worker.signal('SIGKILL');
  });
  const passed = await test(testbed).finally(() => testbed.close());
  if (passed) rmSync(directory, { recursive: true });
  else printNotice(`Failed. The journal, the histories and the logs are kept in ${directory}`);
  exit(passed);
}

program
  .command('inject', { isDefault: true })
  .description('run the payment job under faults (the default)')
  .option('--seed <n>', 'decides the faults and their order', parsePositiveInt, 1)
  .option('--faults <n>', 'how many faults to inject', parsePositiveInt, 200)
  .option('--no-ledger', 'switch the effect ledger off, to see the suite fail')
  .option('--json', 'print the report as JSON')
  .action((options) =>
    runOnTestbed('1m', async (testbed) => {
      const { seed, faults, ledger } = options;
      printNotice(`Seed ${seed}, ${faults} faults, ${getExecution()} execution, ledger ${ledger ? 'on' : 'off'}`);
      const report = await runWithFaults(
        testbed,
        { seed, faults, ledger, signal: createInterruptSignal() },
        createProgressPrinter(),
      );
      print(options, report, renderReport);
      return hasPassed(report);
    }),
  );

program
  .command('hand-over')
  .description('time how soon a second worker takes over after kill -9')
  .action(() => runOnTestbed('4m', measureHandOver));

program
  .command('real-window')
  .description('run a six-minute tool with the real four-minute call window')
  .action(async () => exit(await testRealWindow(getExecution())));

await program.parseAsync();
