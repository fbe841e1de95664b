import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createClient, type Endpoints, type Run } from 'durable-ptc';
import pg from 'pg';
import { createProgressPrinter, printNotice, showLiveLine } from '../../dist/cli/terminal.js';
import config, { suppliers } from '../payments-audit/durable-ptc.config.js';
import { renderFindings } from './findings.js';

const resolvePath = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Runs the audit, kills its worker mid-script and finishes on another. Returns true if no finished call ran twice. */
export async function crashAndResume(
  endpoints: Endpoints,
  env: NodeJS.ProcessEnv,
  directory: string,
): Promise<boolean> {
  const callLog = join(directory, 'calls');
  const readCallLog = () => readFileSync(callLog, 'utf8').trim().split('\n');

  function startWorker(crashAtCall?: number) {
    const args = [resolvePath('../../dist/cli/main.js'), 'worker', '--config', resolvePath('worker.config.ts')];
    const worker = spawn(process.execPath, args, {
      // The worker stops when this channel closes, so it cannot outlive the demo.
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      env: { ...env, CALL_LOG: callLog, CRASH_AT_CALL: String(crashAtCall) },
    });
    let log = '';
    worker.stderr?.on('data', (text) => {
      log += text;
    });
    const killed = once(worker, 'close').then(([, signal]) => {
      if (signal !== 'SIGKILL') throw new Error(`The worker exited unexpectedly.\n${log}`);
    });
    return { pid: worker.pid, killed, kill: () => worker.kill('SIGKILL') };
  }

  const client = await createClient(config, { endpoints });
  let worker = startWorker(Math.ceil(suppliers.length * 0.6));
  try {
    while (!(await client.hasWorker())) await Promise.race([worker.killed, sleep(100)]);
    const showProgress = createProgressPrinter();
    const onProgress = ({ calls }: Run) => showProgress(`   ${calls.total} tool calls so far`);
    printNotice(
      `1. Worker ${worker.pid} runs the audit: one Python script, with a tool call for each of ${suppliers.length} supplier names.`,
    );
    const ended = client.run('payments-audit', {}, { onProgress });
    const earlyEnd = await Promise.race([worker.killed, ended]);
    if (earlyEnd) throw new Error(`The run was ${earlyEnd.status} before the kill. ${earlyEnd.error ?? ''}`);

    const finished = await readFinishedCalls(endpoints);
    const callsBeforeKill = readCallLog().length;
    printNotice(`2. kill -9 ${worker.pid}, while the script was running. ${finished.size} calls had finished.`);
    worker = startWorker();
    printNotice(`3. Worker ${worker.pid} takes over once Temporal notices the crash, in about ten seconds.`);
    const killedAgain = worker.killed.then(() => Promise.reject(new Error('The second worker was killed too.')));
    const run = await Promise.race([ended, killedAgain]);
    showLiveLine('');
    if (run.status !== 'completed' || !run.output) throw new Error(`The run is ${run.status}. ${run.error ?? ''}`);

    const laterCalls = readCallLog().slice(callsBeforeKill);
    const repeated = laterCalls.filter((supplier) => finished.has(supplier)).length;
    printNotice(`4. The script resumed where it had stopped, and finished after ${laterCalls.length} more calls.\n`);
    console.log(`${renderFindings(run.output)}\n\nFinished calls that ran twice: ${repeated} of ${finished.size}`);
    return repeated === 0;
  } finally {
    worker.kill();
    await Promise.allSettled([worker.killed, client.close()]);
  }
}

/** Returns the suppliers whose calls have a result in the journal, as JSON strings to match the call log. */
async function readFinishedCalls({ databaseUrl }: Endpoints): Promise<Set<string>> {
  const db = new pg.Client(databaseUrl);
  await db.connect();
  const { rows } = await db
    .query("select input from durable_ptc.calls where tool = 'get_payments' and state = 'succeeded'")
    .finally(() => db.end());
  return new Set(rows.map(({ input }) => JSON.stringify(input.supplier)));
}
