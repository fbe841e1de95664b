// npm run chaos -- --help. docs/chaos.md gives the method.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { interruptSignal, print, printNotice, progressLine } from '../dist/cli/terminal.js';
import { measureHandOver } from './hand-over.js';
import { outlastRealWindow } from './real-window.js';
import { hasPassed, renderReport } from './report.js';
import { storm } from './storm.js';
import { startWorld, type World } from './world.js';

const program = new Command('npm run chaos --').option('--local', "run the scripts in the workers' sandbox");
const execution = () => (program.opts().local ? 'local' : 'hosted');

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

const exit = (passed: boolean) => void process.stdout.write('', () => process.exit(passed ? 0 : 1));

async function inWorld(callWindow: string, test: (world: World) => Promise<boolean>): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), 'durable-ptc-chaos-'));
  const world = await startWorld(directory, { execution: execution(), callWindow });
  // A frozen worker would not notice that this process has gone.
  process.once('exit', () => {
    for (const worker of world.workers) worker.signal('SIGKILL');
  });
  const passed = await test(world).finally(() => world.close());
  if (passed) rmSync(directory, { recursive: true });
  else printNotice(`Failed. The journal, the histories and the logs are kept in ${directory}`);
  exit(passed);
}

program
  .command('storm', { isDefault: true })
  .description('run the payment job under faults (the default)')
  .option('--seed <n>', 'decides the faults and their order', wholeNumber, 1)
  .option('--faults <n>', 'how many to inject', wholeNumber, 200)
  .option('--no-ledger', 'switch the effect ledger off, to see the suite fail')
  .option('--json', 'print the report as JSON')
  .action((plan) =>
    inWorld('1m', async (world) => {
      printNotice(
        `Seed ${plan.seed}, ${plan.faults} faults, ${execution()} execution, ledger ${plan.ledger ? 'on' : 'off'}`,
      );
      const report = await storm(world, { ...plan, enough: interruptSignal() }, progressLine());
      print(plan, report, renderReport);
      return hasPassed(report);
    }),
  );

program
  .command('hand-over')
  .description('time how soon a second worker goes on after kill -9')
  .action(() => inWorld('4m', measureHandOver));

program
  .command('real-window')
  .description('run a six-minute tool at the real four-minute window')
  .action(async () => exit(await outlastRealWindow(execution())));

await program.parseAsync();
