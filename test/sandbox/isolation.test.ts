// These tests need bubblewrap. Without it, each one fails with a message that says how to install it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { NOW, startTestPython, UNISOLATED } from './test-python.js';

afterEach(() => vi.unstubAllEnvs());

function createTempFolder() {
  const path = mkdtempSync(join(tmpdir(), 'sandbox-test-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

const killed = (reason) => ({ type: 'killed', reason: expect.stringContaining(reason) });

describe.skipIf(process.platform !== 'linux')('bubblewrap', () => {
  test("a cell reaches neither the test's server nor its file, though it does without isolation", async () => {
    const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const globals = { port: (server.address() as any).port, path: join(createTempFolder(), 'ledger') };
    writeFileSync(globals.path, 'private');
    const [inside, outside] = await Promise.all([
      startTestPython({}, { globals }),
      startTestPython(UNISOLATED, { globals }),
    ]);
    for (const [code, error] of [
      ["import socket; socket.create_connection(('127.0.0.1', port)).close()", 'ConnectionRefusedError'],
      ['open(path).close()', 'FileNotFoundError'],
    ]) {
      expect((await outside.runCell(code)).stderr).toBe('');
      expect((await inside.runCell(code)).stderr).toContain(error);
    }
  });

  test("a cell has none of the worker's environment, and can write only to its scratch folder", async () => {
    vi.stubEnv('LEDGER_PASSWORD', 'made-up');
    const { runCell } = await startTestPython();
    expect((await runCell('print(os.environ)')).stdout).toMatch(/^environ(?!.*(made-up|'PATH'))/);
    expect((await runCell("open('notes', 'w').write('a'); print(os.listdir())")).stdout).toBe("['notes']\n");
    const writable = "print([p for p in ('/', '/dev', os.path.dirname(os.__file__)) if os.access(p, os.W_OK)])";
    expect((await runCell(writable)).stdout).toBe('[]\n');
    expect((await runCell("print(os.getuid() == 0, os.path.exists('/etc/passwd'))")).stdout).toBe('False False\n');
  });

  test('a virtual environment exposes its packages, but not the files beside them', async () => {
    const python = createTempFolder();
    execFileSync('python3', ['-m', 'venv', '--without-pip', python]);
    const [version] = readdirSync(join(python, 'lib'));
    writeFileSync(join(python, 'lib', version, 'site-packages', 'rates.py'), 'VAT = 20');
    writeFileSync(join(python, '.env'), 'private');
    const { runCell } = await startTestPython({ python });
    const { stdout } = await runCell("import rates; print(rates.VAT, os.path.exists(sys.prefix + '/.env'))");
    expect(stdout).toBe('20 False\n');
  });

  test.for([
    ['an endless loop', 'while True: time.sleep(0.01)', { cellSeconds: 1 }, 'over 1 s'],
    ['a slow loop of calls', 'while True: await echo(); time.sleep(0.1)', { cellSeconds: 1 }, 'over 1 s'],
    ['runaway memory', 'rows = [bytearray(10**6) for _ in range(500)]', { memoryMb: 100 }, 'over 100 MB'],
    ['a flood of output', "while True:\n  try: print('x' * 99)\n  except BaseException: pass", {}, 'over 256 KB'],
    ['a flood of raw output', "while True: os.write(2, b'x' * 9999)", { diskMb: 1 }, 'over 256 KB'],
    ['a pause that is too large', "await echo(s='x' * 2**26)", {}, 'over 64 MB'],
    ['a crash', 'os.abort()', {}, 'SIGABRT'],
  ])('%s ends with a clear reason', async ([, code, limits, reason]) => {
    const { runCell } = await startTestPython({ limits });
    expect(await runCell(code)).toMatchObject(killed(reason));
    expect(await runCell('1')).toMatchObject(killed(reason));
  });

  test('processes and disk are capped, for root too', async () => {
    const { runCell } = await startTestPython({ limits: { processes: 4, diskMb: 2 } });
    const forks = await runCell(`
for n in range(10):
    if not os.fork(): time.sleep(30); os._exit(0)
    print(n, end='')`);
    expect(forks).toMatchObject({ stdout: '012', stderr: expect.stringContaining('BlockingIOError') });
    expect((await runCell("for n in 'abc': open(n, 'wb').write(bytes(2**20))")).stderr).toContain('No space left');
  });

  test('with no bubblewrap, nothing runs and the error says how to install it', async () => {
    const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
    vi.stubEnv('PATH', createTempFolder());
    await expect(startTestPython({ python })).rejects.toMatchObject({
      name: 'SandboxUnavailableError',
      message: expect.stringContaining('apt-get install bubblewrap'),
    });
  });

  test.for([{}, UNISOLATED])('a busy cell and its child die with a killed worker: %j', async (sandbox) => {
    const code = 'import os, time\nif os.fork(): await ready()\ntime.sleep(60)';
    const script = `
      const { startPython } = await import('${new URL('../../dist/sandbox/python.js', import.meta.url)}');
      const python = await startPython({ sandbox: ${JSON.stringify(sandbox)}, tools: ['ready'], seed: 1 });
      await python.run(${JSON.stringify(code)}, { now: 0 });
      python.resume([{ text: '' }], { now: 0 });
      console.log('busy');`;
    const worker = spawn(process.execPath, ['--input-type=module', '-e', script], { stdio: ['ignore', 'pipe', 2] });
    onTestFinished(() => void worker.kill());
    await once(worker.stdout as any, 'readable');
    const pids = listDescendants(worker.pid);
    expect(pids.length).toBeGreaterThanOrEqual(3);
    worker.kill('SIGKILL');
    await expect.poll(() => pids.filter((pid) => readProcFile(`${pid}/cmdline`)), { timeout: 20_000 }).toEqual([]);
  });
});

/** Returns an empty string if the process has exited. */
function readProcFile(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

function listDescendants(parent) {
  const children = readdirSync('/proc').filter((pid) => readProcFile(`${pid}/status`).includes(`PPid:\t${parent}\n`));
  return children.filter(Number).flatMap((pid) => [pid, ...listDescendants(pid)]);
}

describe('launchers', () => {
  test('a launcher that drops the environment still results in a fixed hash seed', async () => {
    const { runCell } = await startTestPython({ command: ['env', '-u', 'PYTHONHASHSEED', 'python3'] });
    expect((await runCell('print(sys.flags.hash_randomization, await echo())')).stdout).toBe('0 {}\n');
  });

  test('a process that is killed as it starts is started again', async () => {
    const killOnce = `mkdir ${createTempFolder()}/killed 2>/dev/null && kill -9 $$; exec python3 "$@"`;
    const { runCell } = await startTestPython({ command: ['sh', '-c', killOnce, 'sh'] });
    expect((await runCell('print(1)')).stdout).toBe('1\n');
  });

  test.for([
    [{ command: ['sh', '-c', 'kill -9 $$'] }, 'SIGKILL'],
    [{ command: ['sh', '-c', 'echo no such image >&2; exit 125'] }, 'no such image'],
    [{ command: ['python3'], python: 'python3' }, 'cannot be combined with sandbox.python'],
    [{ python: '/no/such/python' }, 'set sandbox.python'],
    [{ limits: { memoryMb: 0 } }, 'sandbox.limits.memoryMb'],
  ])('%j is rejected with the cause', async ([sandbox, cause]) => {
    const expectedError = { name: 'SandboxUnavailableError', message: expect.stringContaining(cause as string) };
    await expect(startTestPython(sandbox)).rejects.toMatchObject(expectedError);
  });

  test.for([
    'not JSON',
    '{"type":"paused","calls":[]}',
    '{"type":"paused","calls":[{"tool":"unlisted","input":{}}]}',
    '{"type":"finished","stdout":1}',
  ])('the invalid message %s ends the process', async (line) => {
    const stub = `read a; echo '{"type": "ready"}'; while read a && read b; do echo '${line}'; done`;
    const { python } = await startTestPython({ command: ['sh', '-c', stub] });
    expect(await python.run('', { now: NOW })).toEqual(killed('broke the protocol'));
  });
});
