import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

/** Calls a tool as the worker does: the input is parsed first. */
export async function callTool(tool, input, signal = new AbortController().signal) {
  const context = { signal, runId: 'run-1', asOf: new Date(0), attempt: 1, idempotencyKey: 'key-1' };
  return tool.run(await tool.input.parseAsync(input), context);
}

/** Returns the error that a promise rejects with, and fails if the promise resolves. */
export function getRejection(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}

/** Runs a module in a new process. Its children inherit its stderr, so this also waits for them to exit. */
export async function runProgram(source) {
  const child = spawn(process.execPath, ['--input-type=module', '-e', source], {
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 60_000,
  });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { stdout: stdout.trim(), stderr, status };
}
