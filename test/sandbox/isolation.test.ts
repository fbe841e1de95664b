// These need bubblewrap. Without it each fails with the command that installs it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { NOW, open, UNISOLATED } from './cells.js';

afterEach(() => vi.unstubAllEnvs());

function folder() {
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
    const globals = { port: (server.address() as any).port, path: join(folder(), 'ledger') };
    writeFileSync(globals.path, 'private');
    const [inside, outside] = await Promise.all([open({}, { globals }), open(UNISOLATED, { globals })]);
    for (const [code, error] of [
      ["import socket; socket.create_connection(('127.0.0.1', port)).close()", 'ConnectionRefusedError'],
      ['open(path).close()', 'FileNotFoundError'],
    ]) {
      expect((await outside.cell(code)).stderr).toBe('');
      expect((await inside.cell(code)).stderr).toContain(error);
    }
  });

  test("a cell has none of the worker's environment, and can write only to its scratch folder", async () => {
    vi.stubEnv('LEDGER_PASSWORD', 'made-up');
    const { cell } = await open();
    expect((await cell('print(os.environ)')).stdout).toMatch(/^environ(?!.*(made-up|'PATH'))/);
    expect((await cell("open('notes', 'w').write('a'); print(os.listdir())")).stdout).toBe("['notes']\n");
    const writable = "print([p for p in ('/', '/dev', os.path.dirname(os.__file__)) if os.access(p, os.W_OK)])";
    expect((await cell(writable)).stdout).toBe('[]\n');
    expect((await cell("print(os.getuid() == 0, os.path.exists('/etc/passwd'))")).stdout).toBe('False False\n');
  });

  test('a virtual environment brings its packages, and not the files beside them', async () => {
    const python = folder();
    execFileSync('python3', ['-m', 'venv', '--without-pip', python]);
    const [version] = readdirSync(join(python, 'lib'));
    writeFileSync(join(python, 'lib', version, 'site-packages', 'rates.py'), 'VAT = 20');
    writeFileSync(join(python, '.env'), 'private');
    const { cell } = await open({ python });
    const { stdout } = await cell("import rates; print(rates.VAT, os.path.exists(sys.prefix + '/.env'))");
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
    const { cell } = await open({ limits });
    expect(await cell(code)).toMatchObject(killed(reason));
    expect(await cell('1')).toMatchObject(killed(reason));
  });

  test('processes and disk are capped, for root too', async () => {
    const { cell } = await open({ limits: { processes: 4, diskMb: 2 } });
    const forks = await cell(`
for n in range(10):
    if not os.fork(): time.sleep(30); os._exit(0)
    print(n, end='')`);
    expect(forks).toMatchObject({ stdout: '012', stderr: expect.stringContaining('BlockingIOError') });
    expect((await cell("for n in 'abc': open(n, 'wb').write(bytes(2**20))")).stderr).toContain('No space left');
  });

  test('with no bubblewrap, nothing runs and the error gives the fix', async () => {
    const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
    vi.stubEnv('PATH', folder());
    await expect(open({ python })).rejects.toMatchObject({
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
    const family = descendants(worker.pid);
    expect(family.length).toBeGreaterThanOrEqual(3);
    worker.kill('SIGKILL');
    await expect.poll(() => family.filter((pid) => proc(`${pid}/cmdline`)), { timeout: 20_000 }).toEqual([]);
  });
});

/** Empty for a process that has ended. */
function proc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

function descendants(parent) {
  const children = readdirSync('/proc').filter((pid) => proc(`${pid}/status`).includes(`PPid:\t${parent}\n`));
  return children.filter(Number).flatMap((pid) => [pid, ...descendants(pid)]);
}

describe('launchers', () => {
  test('a launcher that drops the environment still gives a fixed hash seed', async () => {
    const { cell } = await open({ command: ['env', '-u', 'PYTHONHASHSEED', 'python3'] });
    expect((await cell('print(sys.flags.hash_randomization, await echo())')).stdout).toBe('0 {}\n');
  });

  test.for([
    [{ command: ['sh', '-c', 'echo no such image >&2; exit 125'] }, 'no such image'],
    [{ command: ['python3'], python: 'python3' }, 'neither sandbox.python'],
    [{ python: '/no/such/python' }, 'set sandbox.python'],
    [{ limits: { memoryMb: 0 } }, 'sandbox.limits.memoryMb'],
  ])('%j is refused with the cause', async ([sandbox, cause]) => {
    const refusal = { name: 'SandboxUnavailableError', message: expect.stringContaining(cause as string) };
    await expect(open(sandbox)).rejects.toMatchObject(refusal);
  });

  test.for([
    'not JSON',
    '{"type":"paused","calls":[]}',
    '{"type":"paused","calls":[{"tool":"unlisted","input":{}}]}',
    '{"type":"finished","stdout":1}',
  ])('%s on the channel ends the process', async (line) => {
    const stub = `read a; echo '{"type": "ready"}'; while read a && read b; do echo '${line}'; done`;
    const { python } = await open({ command: ['sh', '-c', stub] });
    expect(await python.run('', { now: NOW })).toEqual(killed('broke the protocol'));
  });
});
