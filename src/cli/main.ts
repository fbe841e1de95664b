#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT_STATUS } from './exit-status.js';
import { program } from './program.js';
import { print, printError } from './terminal.js';

// A reader such as `head` may close the pipe before we have finished.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const json = process.argv.includes('--json');
try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) printError(error, json);
  else if (error.exitCode !== 0) {
    // Commander has already printed the problem on stderr.
    if (json) print({ json }, { error: error.message.replace(/^error: /, '') }, String);
    process.exitCode = EXIT_STATUS.badUsage;
  }
}

// The user's tools may keep pools and sockets open, so the process exits explicitly once its output is flushed.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
);
process.exit();
