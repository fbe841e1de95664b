#!/usr/bin/env node
import { CommanderError } from 'commander';
import { program } from './program.js';
import { complain } from './terminal.js';

// A reader such as `head` may close the pipe before we have finished.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else complain(error, process.argv.includes('--json'));
}

// The user's tools may hold pools and sockets open, which must not keep the command alive.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
);
process.exit();
