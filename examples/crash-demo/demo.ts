import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createClient, type Endpoints, type Run } from 'durable-ptc';
import pg from 'pg';
import { printNotice, progressLine, showLiveLine } from '../../dist/cli/terminal.js';
import config, { suppliers } from '../payments-audit/durable-ptc.config.js';
import { renderFindings } from './findings.js';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Runs the audit, has its worker killed in mid-script, and finishes on another. True if all went as promised. */
export async function crashAndResume(endpoints: Endpoints, env: NodeJS.ProcessEnv, scratch: string): Promise<boolean> {
  const witnessFile = join(scratch, 'calls');
  const witnessed = () => readFileSync(witnessFile, 'utf8').trim().split('\n');

  function startWorker(crashAtCall?: number) {
    const args = [here('../../dist/cli/main.js'), 'worker', '--config', here('worker.config.ts')];
    const worker = spawn(process.execPath, args, {
      // The worker stops when this channel closes, so it cannot outlive the demo.
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      env: { ...env, WITNESS_FILE: witnessFile, CRASH_AT_CALL: String(crashAtCall) },
    });
    let log = '';
    worker.stderr?.on('data', (text) => {
      log += text;
    });
    const killed = once(worker, 'close').then(([, signal]) => {
      if (signal !== 'SIGKILL') throw new Error(`The worker ended by itself.\n${log}`);
    });
    return { pid: worker.pid, killed, kill: () => worker.kill('SIGKILL') };
  }

  const client = await createClient(config, { endpoints });
  let worker = startWorker(Math.ceil(suppliers.length * 0.6));
  try {
    while (!(await client.hasWorker())) await Promise.race([worker.killed, sleep(100)]);
    const show = progressLine();
    const onProgress = ({ calls }: Run) => show(`   ${calls.total} tool calls so far`);
    printNotice(
      `1. Worker ${worker.pid} runs the audit: one Python script, with a tool call for each of ${suppliers.length} names.`,
    );
    const ended = client.run('payments-audit', {}, { onProgress });
    const early = await Promise.race([worker.killed, ended]);
    if (early) throw new Error(`The run was ${early.status} before the worker could be killed. ${early.error ?? ''}`);

    const finished = await finishedCalls(endpoints);
    const before = witnessed().length;
    printNotice(`2. kill -9 ${worker.pid}, in mid-script. ${finished.size} calls had finished.`);
    worker = startWorker();
    printNotice(`3. Worker ${worker.pid} takes over as soon as Temporal misses the first, in about ten seconds.`);
    const run = await Promise.race([ended, worker.killed.then(() => Promise.reject(new Error('It was killed too.')))]);
    showLiveLine('');
    if (run.status !== 'completed' || !run.output) throw new Error(`The run is ${run.status}. ${run.error ?? ''}`);

    const after = witnessed().slice(before);
    const repeated = after.filter((supplier) => finished.has(supplier)).length;
    printNotice(`4. The script went on where it had stopped, and ${after.length} more calls completed it.\n`);
    console.log(`${renderFindings(run.output)}\n\nFinished calls that ran twice: ${repeated} of ${finished.size}`);
    return repeated === 0;
  } finally {
    worker.kill();
    await Promise.allSettled([worker.killed, client.close()]);
  }
}

/** The suppliers whose calls have a result in the journal, written as the witness writes them. */
async function finishedCalls({ databaseUrl }: Endpoints): Promise<Set<string>> {
  const db = new pg.Client(databaseUrl);
  await db.connect();
  const { rows } = await db
    .query("select input from durable_ptc.calls where tool = 'get_payments' and state = 'succeeded'")
    .finally(() => db.end());
  return new Set(rows.map(({ input }) => JSON.stringify(input.supplier)));
}
