import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';

const resolvePath = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** A freeze outlasts Temporal's 5 s limit on workflow code. Node may then abort with this message when it resumes. */
const ABORT_AFTER_FREEZE = 'async hook stack has become corrupted';

interface WorkerEvents {
  ready: [];
  exited: [];
  /** The process exited after it was ready, and the suite did not kill it. */
  crashed: [pid: number];
  reached: [boundary: string];
  killed: [boundary: string];
}

/** A `durable-ptc worker` process that is replaced whenever it exits, as under a process manager. */
export class Worker extends EventEmitter<WorkerEvents> {
  #process: ChildProcess;
  /** The replacement, which is spawned in advance and waits until its stdin is closed. */
  #nextProcess: ChildProcess;
  #state: 'starting' | 'ready' | 'stopped' = 'starting';

  constructor(readonly options: { env: NodeJS.ProcessEnv; preloads: string[]; logFile: string }) {
    super();
    this.#nextProcess = this.#spawn();
    this.#process = this.#startNextProcess();
  }

  get pid(): number {
    return Number(this.#process.pid);
  }

  get isReady(): boolean {
    return this.#state === 'ready';
  }

  async waitUntilReady(): Promise<void> {
    if (!this.isReady) await once(this, 'ready');
  }

  signal(signal: NodeJS.Signals): void {
    this.#process.kill(signal);
  }

  /** Sends SIGKILL, and resolves when the process has exited. */
  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await once(this, 'exited');
  }

  /** Makes the process kill itself at its next commit boundary that is not in `exceptAt`. Undefined turns that off. */
  setCommitKill(kill: { exceptAt: string[] } | undefined): void {
    this.#process.send({ killExceptAt: kill?.exceptAt }, () => {});
  }

  async stop(): Promise<void> {
    if (this.#state === 'stopped') return;
    this.#state = 'stopped';
    this.#nextProcess.kill('SIGKILL');
    await this.kill();
  }

  #spawn(): ChildProcess {
    const { env, preloads } = this.options;
    const imports = [...preloads, 'wait-to-start.js'].flatMap((file) => ['--import', resolvePath(`preloads/${file}`)]);
    const command = [resolvePath('../dist/cli/main.js'), 'worker', '--config', resolvePath('worker.config.ts')];
    // The worker gets its own process group, so that Ctrl-C reaches only the chaos suite.
    return spawn(process.execPath, [...imports, ...command], {
      env,
      stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
      detached: true,
    });
  }

  #startNextProcess(): ChildProcess {
    const child = this.#nextProcess;
    this.#nextProcess = this.#spawn();
    child.stdin?.end();

    // A process that is about to die goes back to 'starting', so that it counts as neither ready nor crashed.
    createInterface(child.stdout as Readable).on('line', (line) => {
      const [, event, boundary = ''] = /^(reached|killed) (.*)/.exec(line) ?? [];
      if (event === 'killed' && this.isReady) this.#state = 'starting';
      if (event === 'reached' || event === 'killed') this.emit(event, boundary);
    });
    createInterface(child.stderr as Readable).on('line', (line) => {
      appendFileSync(this.options.logFile, `${child.pid} ${line}\n`);
      if (line.includes(ABORT_AFTER_FREEZE) && this.isReady) this.#state = 'starting';
      if (!line.includes('Worker ready') || this.#state !== 'starting') return;
      this.#state = 'ready';
      this.emit('ready');
    });
    child.on('close', (_, signal) => {
      // A worker is meant to exit if a service is down when it starts, so that does not count as a crash.
      if (this.#state === 'ready' && signal !== 'SIGKILL') this.emit('crashed', Number(child.pid));
      if (this.#state !== 'stopped') {
        this.#state = 'starting';
        this.#process = this.#startNextProcess();
      }
      this.emit('exited');
    });
    return child;
  }
}
