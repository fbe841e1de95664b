import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../base/errors.js';
import { escapeControls } from '../base/wording.js';

/** Where stderr is no terminal, progress is a plain line, at most this often. */
const LINE_MS = 1000;

export interface GlobalOptions {
  config?: string;
  json?: boolean;
}

/** The one line on stderr that is drawn over, if one is showing. */
let liveLine = '';

export function showLiveLine(line: string): void {
  if (!liveLine && !line) return;
  liveLine = line;
  process.stderr.write(
    `\r\x1b[2K${escapeControls(line)
      .replace(/\s/g, ' ')
      .slice(0, (process.stderr.columns || 80) - 1)}`,
  );
}

/** Progress and remarks go to stderr, so that stdout holds the result alone. */
export function printNotice(line: string): void {
  const live = liveLine;
  showLiveLine('');
  process.stderr.write(`${escapeControls(line)}\n`);
  showLiveLine(live);
}

/** Keeps what a config or a tool prints out of a command's result, and off its live line. */
export function divertConsole(): void {
  const remarks = new Writable({
    write(text, _encoding, done) {
      printNotice(stripVTControlCharacters(String(text)).replace(/\n$/, ''));
      done();
    },
  });
  globalThis.console = new Console(remarks);
}

/** A line that is drawn over on a terminal, and printed when it changes anywhere else. */
export function progressLine(): (line: string) => void {
  if (process.stderr.isTTY) return showLiveLine;
  let last = { line: '', at: Number.NEGATIVE_INFINITY };
  return (line) => {
    if (line === last.line || performance.now() - last.at < LINE_MS) return;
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
  process.exitCode = name === 'UsageError' ? 2 : 1;
}

export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const { createInterface } = await import('node:readline/promises');
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  return /^y/i.test(await prompt.question(`${question} [y/N] `).finally(() => prompt.close()));
}

/** Aborts at the first SIGINT or SIGTERM. The second ends the process at once. */
export function interruptSignal(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => (interrupted.signal.aborted ? process.exit(130) : interrupted.abort()));
  }
  return interrupted.signal;
}
