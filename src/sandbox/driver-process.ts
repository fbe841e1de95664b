import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { constants } from 'node:os';
import { MB } from './settings.js';

const MAX_MESSAGE_MB = 64;
const MAX_STDERR_CHARACTERS = 2000;
const EXIT_TIMEOUT_MS = 2000;

/** `fromOutside` marks a signal that the cell did not cause, as when a service manager stops the worker. */
type Exit = { exitReason: string; fromOutside?: true };
type Reply = { line: string } | Exit;

/** A child process that replies to each request, made of JSON lines, with one line. Its output is not trusted. */
export class DriverProcess {
  /** Resolves when the process has exited. */
  readonly exited: Promise<void>;
  readonly #child: ChildProcessWithoutNullStreams;
  #chunks: Buffer[] = [];
  #bytes = 0;
  #stderr = '';
  #resolveReply?: (reply: Reply) => void;
  #exit?: Exit;

  constructor([program = '', ...args]: string[], env: NodeJS.ProcessEnv) {
    // The child is detached so that a Ctrl-C meant for the worker does not interrupt the cell.
    this.#child = spawn(program, args, { env, detached: true });
    this.exited = new Promise((resolve) => this.#child.on('close', () => resolve()));
    this.#child.on('error', (error) => this.stop(`${error.message}.`));
    this.#child.on('close', (code, signal) => this.#onClose(code, signal));
    this.#child.stdin.on('error', () => {}); // A broken pipe is followed by 'close', which has the cause.
    this.#child.stdout.on('data', (chunk: Buffer) => this.#onData(chunk));
    this.#child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-MAX_STDERR_CHARACTERS);
    });
  }

  get alive(): boolean {
    return this.#exit === undefined;
  }

  /** The end of stderr, which explains why the launcher or Python did not start. */
  get stderr(): string {
    return this.#stderr.trim();
  }

  async request(messages: object[], timeoutMs: number, timeoutReason: string): Promise<Reply> {
    if (this.#exit) return this.#exit;
    const { stdin } = this.#child;
    stdin.cork();
    for (const message of messages) stdin.write(Buffer.from(`${JSON.stringify(message)}\n`));
    stdin.uncork();
    const timer = setTimeout(() => this.stop(timeoutReason), timeoutMs);
    const reply = await new Promise<Reply>((resolve) => {
      this.#resolveReply = resolve;
    });
    clearTimeout(timer);
    return reply;
  }

  /** Closes stdin, which stops the driver under any launcher. Killing Docker's client would leave its container. */
  stop(reason: string, fromOutside?: true): void {
    if (this.#exit) return;
    this.#exit = { exitReason: reason, fromOutside };
    this.#chunks = [];
    for (const stream of this.#child.stdio) stream?.destroy();
    setTimeout(() => this.#child.kill('SIGKILL'), EXIT_TIMEOUT_MS).unref();
    this.#deliver(this.#exit);
  }

  #onClose(code: number | null, signal: string | null): void {
    // Like a shell, a launcher reports a signal as exit code 128 plus the signal's number.
    const name = signal ?? Object.entries(constants.signals).find(([, number]) => 128 + number === code)?.[0];
    if (!name) this.stop(`Python exited with status ${code}.`);
    else if (name === 'SIGKILL') this.stop('Python was ended by SIGKILL, perhaps for lack of memory.', true);
    else this.stop(`Python was ended by ${name}.`, name === 'SIGTERM' || undefined);
  }

  #onData(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    const newline = chunk.indexOf('\n');
    if (this.#bytes > MAX_MESSAGE_MB * MB) {
      this.stop(`Python sent over ${MAX_MESSAGE_MB} MB at once. Make fewer or smaller tool calls at a time.`);
    } else if (!this.#resolveReply || (newline !== -1 && newline !== chunk.length - 1)) {
      this.stop('Python broke the protocol: it wrote to the worker out of turn.');
    } else if (newline !== -1) {
      const line = Buffer.concat(this.#chunks).toString();
      this.#chunks = [];
      this.#bytes = 0;
      this.#deliver({ line });
    }
  }

  #deliver(reply: Reply): void {
    this.#resolveReply?.(reply);
    this.#resolveReply = undefined;
  }
}
