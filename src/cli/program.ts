// This file declares every command and its options.

import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';

const { version } = createRequire(import.meta.url)('../../package.json');

export const program = new Command('durable-ptc')
  .description("Runs Claude's programmatic tool calling on Temporal.")
  .version(version)
  .option('--config <file>', 'the config file (default: durable-ptc.config.ts, here or in a parent folder)')
  .option('--json', 'print one JSON value on stdout')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', '\nExit status: 0 completed, 1 failed or cancelled, 2 bad usage or input, 3 incomplete.')
  .exitOverride();

/**
 * Adds a command whose code is the default export of the file with its name: `run` is in commands/run.ts, and
 * `schedule sync` is in commands/schedule/sync.ts. That file loads only when the command runs, so `--help` is fast.
 */
function addCommand(usage: string, description: string, parent = program): Command {
  const command = parent.command(usage).description(description);
  const path = parent === program ? command.name() : `${parent.name()}/${command.name()}`;
  return command.action(async () => {
    const { default: runCommand } = await import(`./commands/${path}.js`);
    await runCommand(command.optsWithGlobals(), ...command.processedArgs);
  });
}

function addDecisionCommand(usage: string, description: string): Command {
  return addCommand(usage, description)
    .option('--by <name>', 'who made the decision (default: your user name)')
    .option('--reason <text>', 'the reason to record with the decision');
}

function parseNumber(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a number, such as 2.5.');
}

const INPUT = ['--input <json>', "the job's input as JSON, or @FILE"] as const;
const ID = ['--id <id>', 'an id of your own, which makes starting idempotent'] as const;
const DETACH = ['--detach', 'start the work and exit without waiting for it'] as const;
const DRY_RUN = ['--dry-run', 'run the reads, and list the writes without doing them'] as const;
const PINNED = ['--pinned <file>', 'run a pinned script in place of the model'] as const;
const OUT = ['--out <file>', "write a batch's results to a .jsonl or .csv file"] as const;
const MAX_COST = ['--max-cost <usd>', 'stop the batch once it has cost this many dollars', parseNumber] as const;

addCommand('init', 'create a config file and an empty journal');
addCommand('doctor', 'check the config, the services, the API key and the models');
addCommand('dev', 'run the services and a worker that restarts when a file changes');

addCommand('run <job>', 'start a run, or attach to the run with the same --id, and follow it')
  .option(...INPUT)
  .option(...ID)
  .option(...DETACH)
  .option(...DRY_RUN)
  .option('--after <id>', "continue an earlier run's conversation")
  .option(...PINNED);

addCommand('batch <job>', 'start a run for each item in a file, and follow them')
  .requiredOption('--items <file>', 'a .csv, .tsv, .json or .jsonl file')
  .option(...ID)
  .option('--concurrency <n>', 'the maximum number of runs at a time (default: 10)', parseNumber)
  .option(...MAX_COST)
  .addOption(new Option(...OUT).conflicts('detach'))
  .option(...DETACH)
  .option(...DRY_RUN)
  .option(...PINNED)
  .option('--date-order <dmy|mdy>', 'how to read a date such as 01/02/2024')
  .option('--decimal <mark>', 'the decimal mark, "." or ",", for reading a number such as 1.234')
  .option('--encoding <name>', "the file's encoding, if it is not UTF-8, UTF-16 or Windows-1252");

const schedule = program.command('schedule').description("run the config's jobs on Temporal Schedules");
addCommand('sync', "make Temporal's Schedules match the config", schedule);
addCommand('list', 'list the schedules with their next and latest firings', schedule);
addCommand('trigger <job>', "fire a job's schedule now, and follow the run or batch", schedule)
  .option(...DRY_RUN)
  .option(...DETACH);
addCommand('backfill <job>', 'start the firings that were missed in a period', schedule)
  .requiredOption('--from <date>', "the period's first day or time, in the schedule's time zone")
  .requiredOption('--to <date>', "the period's last day or time")
  .option(...DETACH);

const LOG_LEVELS = ['debug', 'info', 'warn', 'error'];
const LOG_FORMATS = ['json', 'text'];
addCommand('worker', 'run a worker until it receives SIGINT or SIGTERM')
  .option('--task-queue <names...>', "poll only these queues (default: the config's queue and those of its tools)")
  .option('--metrics <address>', 'serve Prometheus metrics on this loopback port, or at IP:port')
  .option('--health <address>', 'serve /livez and /readyz on this loopback port, or at IP:port')
  .addOption(new Option('--log-level <level>', 'the lowest level to log').choices(LOG_LEVELS).default('info'))
  .addOption(new Option('--log-format <format>', 'default: text on a terminal, otherwise json').choices(LOG_FORMATS));

addCommand('status [id]', 'show a run or batch, or list the latest ones').option(...OUT);
addCommand('wait <id>', 'follow a run or batch until it ends').option(...OUT);
addCommand('cancel <id>', 'stop a run or batch, letting started writes finish');
addCommand('retry <id>', 'retry a failed, incomplete or cancelled run or batch')
  .option('--concurrency <n>', "a batch's new concurrency", parseNumber)
  .option(...MAX_COST)
  .addOption(new Option(...OUT).conflicts('detach'))
  .option(...DETACH);

addDecisionCommand('approve <call>', "approve a call, or a run's waiting calls (a terminal lists them and asks)");
addDecisionCommand('reject <call>', "reject a call, or a run's waiting calls (a terminal lists them and asks)");
addDecisionCommand('resolve <call>', 'record whether a write in doubt was done')
  .addOption(new Option('--done <json>', 'the write happened, with this result (JSON or @FILE)').conflicts('notDone'))
  .option('--not-done', 'the write did not happen, and may be retried');

addCommand('pin <id>', "save a run's code as one Python script, verified by replay").requiredOption(
  '--out <file>',
  'the Python file to write',
);
addCommand('verify <id>', "check by replay that a run's output follows from its journal").option(
  '--pinned <file>',
  "replay this script in place of the run's cells",
);

addCommand('report <id>', 'write the evidence of a run or batch as one HTML page')
  .option('--out <file>', 'where to write the page')
  .option('--against <id>', 'mark each finding as new, gone or unchanged since this run or batch');

addCommand('compare <job>', 'run a job with calls from a script and with direct calls, and compare the two').option(
  ...INPUT,
);

addCommand('purge [id]', 'delete the data of runs and batches that have ended')
  .option('--older-than <age>', 'purge everything that ended at least this long ago, such as 90d')
  .option('--dry-run', 'list what would be purged, and delete nothing');

addCommand('check-api', "test the API's undocumented behaviour, which costs a few cents")
  .option('--model <id>', 'the model to test with (default: claude-sonnet-5-5)')
  .option('--max-cost <usd>', 'stop before spending this many dollars (default: 0.25)', parseNumber);
