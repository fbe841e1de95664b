#!/usr/bin/env node
import { CommanderError } from 'commander';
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
    // Commander has said what is wrong, on stderr.
    if (json) print({ json }, { error: error.message.replace(/^error: /, '') }, String);
    process.exitCode = 2;
  }
}

// The user's tools may hold pools and sockets open, which must not keep the command alive.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
);
process.exit();
