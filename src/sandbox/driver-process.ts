import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { MB } from './settings.js';

const MAX_MESSAGE_MB = 64;
const STDERR_TAIL = 2000;
const GRACE_MS = 2000;

/** `fromOutside` means a signal that a cell does not bring on itself, as when a service manager stops the worker. */
export type Reply = { line: string } | { ended: string; fromOutside?: true };

/** A child process that answers lines of JSON with one line. Nothing that it writes is trusted. */
export class DriverProcess {
  /** Resolves when the process has gone. */
  readonly gone: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  #chunks: Buffer[] = [];
  #bytes = 0;
  #stderr = '';
  #waiting?: (reply: Reply) => void;
  #ended?: Extract<Reply, { ended: string }>;

  constructor([program = '', ...args]: string[], env: NodeJS.ProcessEnv) {
    // Detached, so that a Ctrl-C meant for the worker does not interrupt the cell.
    this.#child = spawn(program, args, { env, detached: true });
    this.gone = new Promise((resolve) => this.#child.on('close', () => resolve()));
    this.#child.on('error', (error) => this.end(`${error.message}.`));
    this.#child.on('close', (code, signal) => this.#exited(code, signal));
    this.#child.stdin.on('error', () => {}); // A broken pipe is followed by 'close', which says more.
    this.#child.stdout.on('data', (chunk: Buffer) => this.#read(chunk));
    this.#child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL);
    });
  }

  get alive(): boolean {
    return this.#ended === undefined;
  }

  /** The last words of the launcher, or of a Python that did not start. */
  get stderr(): string {
    return this.#stderr.trim();
  }

  async ask(messages: object[], timeoutMs: number, timeoutReason: string): Promise<Reply> {
    if (this.#ended) return this.#ended;
    const { stdin } = this.#child;
    stdin.cork();
    for (const message of messages) stdin.write(Buffer.from(`${JSON.stringify(message)}\n`));
    stdin.uncork();
    const timer = setTimeout(() => this.end(timeoutReason), timeoutMs);
    const reply = await new Promise<Reply>((resolve) => {
      this.#waiting = resolve;
    });
    clearTimeout(timer);
    return reply;
  }

  /** Closing stdin ends the driver through any launcher, whereas killing Docker's client leaves its container. */
  end(reason: string, fromOutside?: true): void {
    if (this.#ended) return;
    this.#ended = { ended: reason, fromOutside };
    this.#chunks = [];
    for (const stream of this.#child.stdio) stream?.destroy();
    setTimeout(() => this.#child.kill('SIGKILL'), GRACE_MS).unref();
    this.#reply(this.#ended);
  }

  #exited(code: number | null, signal: string | null): void {
    // Launchers report a signal as a shell does.
    const name = signal ?? Object.entries(constants.signals).find(([, number]) => 128 + number === code)?.[0];
    if (!name) this.end(`Python exited with status ${code}.`);
    else if (name === 'SIGKILL') this.end('Python was ended by SIGKILL, perhaps for lack of memory.', true);
    else this.end(`Python was ended by ${name}.`, name === 'SIGTERM' || undefined);
  }

  #read(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    const newline = chunk.indexOf('\n');
    if (this.#bytes > MAX_MESSAGE_MB * MB) {
      this.end(`Python sent over ${MAX_MESSAGE_MB} MB at once. Make fewer or smaller tool calls at a time.`);
    } else if (!this.#waiting || (newline !== -1 && newline !== chunk.length - 1)) {
      this.end('Python broke the protocol: it wrote to the worker out of turn.');
    } else if (newline !== -1) {
      const line = Buffer.concat(this.#chunks).toString();
      this.#chunks = [];
      this.#bytes = 0;
      this.#reply({ line });
    }
  }

  #reply(reply: Reply): void {
    this.#waiting?.(reply);
    this.#waiting = undefined;
  }
}
