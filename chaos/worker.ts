import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Temporal cuts off workflow code that seems to have run for 5 s, as it does across a freeze. Node may then abort. */
const THAWED_MID_TASK = 'async hook stack has become corrupted';

interface Events {
  ready: [];
  gone: [];
  /** It ended while at work, and not by our hand. */
  crashed: [pid: number];
  passed: [boundary: string];
  struck: [boundary: string];
}

/** A `durable-ptc worker` process that is replaced whenever it ends, as a process manager would do. */
export class Worker extends EventEmitter<Events> {
  #process: ChildProcess;
  #standby: ChildProcess;
  #state: 'starting' | 'ready' | 'stopped' = 'starting';

  constructor(readonly options: { env: NodeJS.ProcessEnv; preloads: string[]; log: string }) {
    super();
    this.#standby = this.#spawn();
    this.#process = this.#start();
  }

  get pid(): number {
    return Number(this.#process.pid);
  }

  get isReady(): boolean {
    return this.#state === 'ready';
  }

  async ready(): Promise<void> {
    if (!this.isReady) await once(this, 'ready');
  }

  signal(signal: NodeJS.Signals): void {
    this.#process.kill(signal);
  }

  /** kill -9. It resolves when the process has gone. */
  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await once(this, 'gone');
  }

  /** Has it kill itself at its next commit boundary, other than these. With no list, it is disarmed. */
  arm(spared: string[] | undefined): void {
    this.#process.send({ spared }, () => {});
  }

  async stop(): Promise<void> {
    if (this.#state === 'stopped') return;
    this.#state = 'stopped';
    this.#standby.kill('SIGKILL');
    await this.kill();
  }

  #spawn(): ChildProcess {
    const { env, preloads } = this.options;
    const imports = [...preloads, 'standby.js'].flatMap((file) => ['--import', here(file)]);
    const command = [here('../dist/cli/main.js'), 'worker', '--config', here('worker.config.ts')];
    // In a group of its own, so that Ctrl-C reaches the harness alone.
    return spawn(process.execPath, [...imports, ...command], {
      env,
      stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
      detached: true,
    });
  }

  #start(): ChildProcess {
    const child = this.#standby;
    this.#standby = this.#spawn();
    child.stdin?.end();

    createInterface(child.stdout as Readable).on('line', (line) => {
      const [, event, boundary = ''] = /^(passed|struck) (.*)/.exec(line) ?? [];
      if (event === 'struck' && this.isReady) this.#state = 'starting';
      if (event === 'passed' || event === 'struck') this.emit(event, boundary);
    });
    createInterface(child.stderr as Readable).on('line', (line) => {
      appendFileSync(this.options.log, `${child.pid} ${line}\n`);
      if (line.includes(THAWED_MID_TASK) && this.isReady) this.#state = 'starting';
      if (!line.includes('Worker ready') || this.#state !== 'starting') return;
      this.#state = 'ready';
      this.emit('ready');
    });
    child.on('close', (_, signal) => {
      // One that finds a service down as it starts is right to say so and end.
      if (this.#state === 'ready' && signal !== 'SIGKILL') this.emit('crashed', Number(child.pid));
      if (this.#state !== 'stopped') {
        this.#state = 'starting';
        this.#process = this.#start();
      }
      this.emit('gone');
    });
    return child;
  }
}
