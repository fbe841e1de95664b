// Every command's name and options. A command's code loads when it runs, so `--help` loads none of it.

import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';

const { version } = createRequire(import.meta.url)('../../package.json');

export const program = new Command('durable-ptc')
  .description("Runs Claude's programmatic tool calling on Temporal.")
  .version(version)
  .option('--config <file>', 'the config file (default: durable-ptc.config.ts, here or in a folder above)')
  .option('--json', 'print one JSON value on stdout')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', '\nExit status: 0 completed, 1 failed or cancelled, 2 bad usage or input, 3 incomplete.')
  .exitOverride();

type Load = () => Promise<{ default(options: never, ...args: never[]): Promise<void> }>;

function command(usage: string, description: string, load: Load, parent = program): Command {
  return parent
    .command(usage)
    .description(description)
    .action(async function (this: Command) {
      await (await load()).default(this.optsWithGlobals() as never, ...(this.processedArgs as never[]));
    });
}

function decision(usage: string, description: string, load: Load): Command {
  return command(usage, description, load)
    .option('--by <name>', 'who decides (default: your user name)')
    .option('--reason <text>', 'why, for the record');
}

function number(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a plain number.');
}

const INPUT = ['--input <json>', "the job's input as JSON, or @FILE"] as const;
const ID = ['--id <id>', 'an id of your own, which makes starting idempotent'] as const;
const DETACH = ['--detach', 'start it and return'] as const;
const DRY_RUN = ['--dry-run', 'do the reads, and only list the writes'] as const;
const PINNED = ['--pinned <file>', 'run a pinned script in place of the model'] as const;
const OUT = ['--out <file>', "write a batch's results to a .jsonl or .csv file"] as const;
const MAX_COST = ['--max-cost <usd>', 'stop the batch once it has cost this many dollars', number] as const;

command('init', 'scaffold a project, and make its journal', () => import('./commands/init.js'));
command('doctor', 'check the config, the services, the key and the models', () => import('./commands/doctor.js'));
command('dev', 'run the services and a worker, reloading on change', () => import('./commands/dev.js'));

command('run <job>', 'start a run, or attach to the one with that id, and follow it', () => import('./commands/run.js'))
  .option(...INPUT)
  .option(...ID)
  .option(...DETACH)
  .option(...DRY_RUN)
  .option('--after <id>', "continue an earlier run's conversation")
  .option(...PINNED);

command('batch <job>', 'start a run for each item of a file, and follow them', () => import('./commands/batch.js'))
  .requiredOption('--items <file>', 'a .csv, .tsv, .json or .jsonl file')
  .option(...ID)
  .option('--concurrency <n>', 'the most runs at work at once (default: 10)', number)
  .option(...MAX_COST)
  .addOption(new Option(...OUT).conflicts('detach'))
  .option(...DETACH)
  .option(...DRY_RUN)
  .option(...PINNED)
  .option('--date-order <dmy|mdy>', 'how to read a date such as 01/02/2024')
  .option('--decimal <mark>', 'the decimal mark, "." or ",": how to read 1.234')
  .option('--encoding <name>', 'for a file that is not UTF-8, UTF-16 or Windows-1252');

const schedule = program.command('schedule').description("run the config's jobs on Temporal Schedules");
const scheduling = (usage: string, description: string, load: Load) => command(usage, description, load, schedule);
scheduling('sync', "make Temporal's Schedules match the config", () => import('./commands/schedule/sync.js'));
scheduling('list', 'show them, with their next and latest firings', () => import('./commands/schedule/list.js'));
scheduling('trigger <job>', 'fire now, and follow it', () => import('./commands/schedule/trigger.js'))
  .option(...DRY_RUN)
  .option(...DETACH);
scheduling('backfill <job>', 'start the firings that a period lacks', () => import('./commands/schedule/backfill.js'))
  .requiredOption('--from <date>', "its first day or time, in the schedule's time zone")
  .requiredOption('--to <date>', 'its last day or time')
  .option('--detach', 'start them and return');

command('worker', 'run a worker until it is told to stop', () => import('./commands/worker.js'))
  .option('--task-queue <names...>', "poll only these (default: the config's queue and those of its tools)")
  .option('--metrics <address>', 'serve Prometheus metrics at this port of loopback, or at IP:port')
  .option('--health <address>', 'serve /livez and /readyz at this port of loopback, or at IP:port')
  .addOption(
    new Option('--log-level <level>', 'what to log').choices(['debug', 'info', 'warn', 'error']).default('info'),
  )
  .addOption(
    new Option('--log-format <format>', 'default: text on a terminal, or else json').choices(['json', 'text']),
  );

command('status [id]', 'show a run or a batch, or list the latest', () => import('./commands/status.js')).option(
  ...OUT,
);
command('wait <id>', 'follow a run or a batch to its end', () => import('./commands/wait.js')).option(...OUT);
command('cancel <id>', 'stop a run or a batch, letting started writes finish', () => import('./commands/cancel.js'));
command('retry <id>', "take up a run, or a batch's items, that fell short", () => import('./commands/retry.js'))
  .option('--concurrency <n>', "a batch's new concurrency", number)
  .option(...MAX_COST)
  .addOption(new Option(...OUT).conflicts('detach'))
  .option('--detach', 'take it up and return');

decision(
  'approve <call>',
  "approve a call, or with a run's id all of its calls",
  () => import('./commands/approve.js'),
);
decision('reject <call>', "reject a call, or with a run's id all of its calls", () => import('./commands/reject.js'));
decision(
  'resolve <call>',
  "say what became of a write in doubt, or of all of a run's",
  () => import('./commands/resolve.js'),
)
  .addOption(new Option('--done <json>', 'it was done, and this is its result, as JSON or @FILE').conflicts('notDone'))
  .option('--not-done', 'it was not done, and may be tried again');

command(
  'pin <id>',
  "write a run's working code as one Python file, proved by replay",
  () => import('./commands/pin.js'),
).requiredOption('--out <file>', 'the Python file to write');
command(
  'verify <id>',
  "check by replay that a run's output follows from its journal",
  () => import('./commands/verify.js'),
).option('--pinned <file>', "replay this script in place of the run's cells");

command('report <id>', 'write the evidence of a run or a batch as one HTML page', () => import('./commands/report.js'))
  .option('--out <file>', 'where to write the page')
  .option('--against <id>', 'mark the findings that are new, gone or unchanged since that one');

command('compare <job>', 'measure programmatic against direct calls', () => import('./commands/compare.js')).option(
  ...INPUT,
);

command('purge [id]', 'remove the data of ended runs and batches', () => import('./commands/purge.js'))
  .option('--older-than <age>', 'all that ended at least this long ago, such as 90d')
  .option('--dry-run', 'list what would go, and remove nothing');

command('check-api', 'try what the API leaves undocumented, for a few cents', () => import('./commands/check-api.js'))
  .option('--model <id>', 'the model to ask (default: claude-sonnet-5-5)')
  .option('--max-cost <usd>', 'stop short of this many dollars (default: 0.25)', number);
