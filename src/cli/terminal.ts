import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../base/errors.js';
import { escapeControls } from '../base/format.js';
import { EXIT_STATUS } from './exit-status.js';

/** When stderr is not a terminal, a new progress line is printed at most this often. */
const PROGRESS_INTERVAL_MS = 1000;

export interface GlobalOptions {
  config?: string;
  json?: boolean;
}

/** The live line is the last line on stderr, which is redrawn in place. This is empty when none is showing. */
let liveLine = '';

export function showLiveLine(line: string): void {
  if (!liveLine && !line) return;
  liveLine = line;
  const maxLength = (process.stderr.columns || 80) - 1;
  process.stderr.write(`\r\x1b[2K${escapeControls(line).replace(/\s/g, ' ').slice(0, maxLength)}`);
}

/** Progress and notices go to stderr, so that stdout holds only the result. */
export function printNotice(line: string): void {
  const previous = liveLine;
  showLiveLine('');
  process.stderr.write(`${escapeControls(line)}\n`);
  showLiveLine(previous);
}

/** Stops the console output of a config or a tool from mixing with the command's result or its live line. */
export function redirectConsoleToStderr(): void {
  const notices = new Writable({
    write(text, _encoding, done) {
      printNotice(stripVTControlCharacters(String(text)).replace(/\n$/, ''));
      done();
    },
  });
  globalThis.console = new Console(notices);
}

/** Returns a function that shows progress. On a terminal it redraws one line, and elsewhere it prints each change. */
export function createProgressPrinter(): (line: string) => void {
  if (process.stderr.isTTY) return showLiveLine;
  let last = { line: '', at: Number.NEGATIVE_INFINITY };
  return (line) => {
    if (line === last.line || performance.now() - last.at < PROGRESS_INTERVAL_MS) return;
    last = { line, at: performance.now() };
    printNotice(line);
  };
}

export function print<Value>({ json }: GlobalOptions, value: Value, render: (value: Value) => string): void {
  showLiveLine('');
  process.stdout.write(`${escapeControls(json ? JSON.stringify(value, null, 2) : render(value))}\n`);
}

export function printError(error: unknown, json: boolean): void {
  showLiveLine('');
  const { name, stack } = Object(error);
  printNotice(`Error: ${process.env.DURABLE_PTC_DEBUG ? stack : messageOf(error)}`);
  if (json) print({ json }, { error: messageOf(error) }, String);
  process.exitCode = name === 'UsageError' ? EXIT_STATUS.badUsage : EXIT_STATUS.failed;
}

export function isInteractive(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Only "y" or "yes" confirms. Ctrl-C and Ctrl-D count as "no". */
export async function confirm(question: string): Promise<boolean> {
  if (!isInteractive()) return false;
  const { createInterface } = await import('node:readline');
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    prompt.once('close', () => resolve(undefined)).question(`${question} [y/N] `, resolve);
  });
  prompt.close();
  if (answer === undefined) process.stderr.write('\n');
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}

/** Returns a signal that aborts on the first SIGINT or SIGTERM. A second one exits the process at once. */
export function createInterruptSignal(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () =>
      interrupted.signal.aborted ? process.exit(EXIT_STATUS.interrupted) : interrupted.abort(),
    );
  }
  return interrupted.signal;
}

/** Handles an error from a wait. If the user interrupted the wait, prints `notice`. Any other error is rethrown. */
export function reportInterrupt(error: unknown, signal: AbortSignal, notice: string): void {
  if (!signal.aborted) throw error;
  printNotice(notice);
  process.exitCode = EXIT_STATUS.interrupted;
}
