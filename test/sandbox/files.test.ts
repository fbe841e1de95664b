import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startRunPython } from '../../src/sandbox/run-python.js';
import { NOW, startTestPython, UNISOLATED } from './test-python.js';

const FILE_TIME = 1_700_000_000;
const newMachine = () => ({ scratchName: randomUUID(), fileTime: FILE_TIME });

const EVERYTHING = `
import email.utils, glob, gzip, hashlib, pathlib, platform, shutil, socket, tarfile, tempfile, uuid, zipfile
folder = pathlib.Path(tempfile.mkdtemp())
for name in 'bca': (folder / name).write_text(name)
(folder / 'sub').mkdir(); os.link(folder / 'a', folder / 'hard'); os.symlink('a', folder / 'soft')
with tempfile.NamedTemporaryFile() as file, zipfile.ZipFile('own.zip', 'w') as archive:
    archive.write(file.name); archive.writestr('text', 'text')
    statuses = [os.fstat(file.fileno()), os.lstat(folder / 'soft'), folder.stat(), os.stat('.')]
statuses += [entry.stat() for entry in os.scandir(folder)]
with gzip.open('own.gz', 'wb') as file: file.write(b'text')
archives = ['own.zip', 'own.gz', *(shutil.make_archive('made', kind, folder) for kind in ('zip', 'tar', 'gztar'))]
await echo(
    archives=[hashlib.sha256(pathlib.Path(name).read_bytes()).hexdigest() for name in archives],
    statuses=[repr(status.__reduce__()) for status in statuses],
    inodes=[entry.inode() for entry in os.scandir(folder)],
    listings=[os.listdir(folder), glob.glob('*', root_dir=folder), [path.name for path in folder.iterdir()]],
    modified=os.path.getmtime(folder / 'a'),
    process=[os.getcwd(), str(folder), os.getpid(), os.getuid(), time.process_time(), time.asctime()],
    ids=[email.utils.make_msgid(), str(uuid.uuid1()), time.clock_gettime(time.CLOCK_REALTIME)],
    host=[socket.gethostname(), socket.getfqdn(), platform.node()],
)
shutil.rmtree(folder)`;

describe.for([
  ['in bubblewrap', {}],
  ['without isolation', UNISOLATED],
] as const)('%s', ([, sandbox]) => {
  async function runInNewProcess(code, machine = newMachine()) {
    const { python, runCell } = await startTestPython(sandbox, { machine });
    const result = await runCell(code);
    python.close();
    expect(result).toMatchObject({ stderr: '', returnCode: 0 });
    return result;
  }

  test('archives, file metadata, names and ids are the same in a new process', async () => {
    const machine = newMachine();
    const [[first]] = (await runInNewProcess(EVERYTHING, machine)).pauses;
    expect((await runInNewProcess(EVERYTHING, machine)).pauses).toEqual([[first]]);
    expect(first).toMatchObject({
      listings: Array(3).fill(['a', 'b', 'c', 'hard', 'soft', 'sub']),
      modified: FILE_TIME,
      host: Array(3).fill('sandbox'),
    });
  });

  test('a time that the script sets is kept and copied, until the file is written or touched', async () => {
    const { stdout } = await runInNewProcess(`
import pathlib, shutil
file = pathlib.Path('a')
file.write_text('a'); os.utime(file, (1, 400_000_000.5)); file.read_text(); shutil.copy2(file, 'b'); os.rename('b', 'c')
print(file.stat().st_atime, file.stat().st_mtime, os.path.getmtime('c'))
file.write_text('b'); pathlib.Path('c').touch()
print(file.stat().st_mtime, os.path.getmtime('c'))
os.utime(file, ns=(0, time.time_ns()))
print(int(file.stat().st_mtime))`);
    expect(stdout).toBe(`1.0 400000000.5 400000000.5\n${FILE_TIME}.0 ${FILE_TIME}.0\n${NOW / 1000}\n`);
  });

  test('files with the same size and time are still told apart', async () => {
    const { stdout } = await runInNewProcess(`
import filecmp, importlib, pathlib, shutil
for n in range(3):
    pathlib.Path('own.py').write_text(f'n = {n}'); pathlib.Path(f'own{n}.py').write_text('n = 0')
    sys.modules.pop('own', None)
    import own
    print(own.n, importlib.import_module(f'own{n}').n, filecmp.cmp('own.py', 'own0.py'))
pathlib.Path('own.py').write_text('n = 3'); os.link('own.py', 'link.py')
print(importlib.reload(own).n, os.path.samefile('own.py', 'link.py'), os.path.samefile('own.py', 'own0.py'))`);
    expect(stdout).toBe('0 0 True\n1 0 False\n2 0 False\n3 True False\n');
  });

  test('a script can still signal itself, copy a tree and use a process pool', async () => {
    const { stdout } = await runInNewProcess(`
import multiprocessing, shutil, signal
signal.signal(signal.SIGUSR1, lambda *_: print('signal')); os.kill(os.getpid(), signal.SIGUSR1)
os.makedirs('a/b'); shutil.copytree('a', 'c')
with multiprocessing.get_context('fork').Pool(1) as pool: print(pool.map(os.listdir, ['c']), list(os.walk('c')))`);
    expect(stdout).toBe("signal\n[['b']] [('c', ['b'], []), ('c/b', [], [])]\n");
  });
});

test('without isolation, a folder that was left behind is replaced, and one that is in use is left alone', async () => {
  const machine = newMachine();
  const folder = join(tmpdir(), `durable-ptc-${machine.scratchName}`);
  mkdirSync(folder);
  writeFileSync(join(folder, 'stale'), '');
  const first = await startTestPython(UNISOLATED, { machine });
  const { stdout } = await first.runCell("print(os.getcwd(), os.listdir()); open('mine', 'w').close()");
  expect(stdout).toContain(`${machine.scratchName} []`);

  const second = await startTestPython(UNISOLATED, { machine });
  expect((await second.runCell('print(os.listdir())')).stdout).toBe('[]\n');
  expect(existsSync(join(folder, 'mine'))).toBe(true);
});

test('a run whose date is before 1980 can still zip its files', async () => {
  const run = { id: randomUUID(), tools: [], input: {}, asOf: new Date('1975-06-01') };
  const python = await startRunPython({ jobs: [] }, run, { since: 0, driverVersion: 2, watchedFields: [] });
  onTestFinished(() => python.close());
  const code = "import zipfile\nopen('a', 'w').close()\nz = zipfile.ZipFile('z', 'w')\nz.write('a')";
  expect(await python.run(`${code}\nprint(z.getinfo('a').date_time)`, { now: NOW })).toMatchObject({
    stdout: '(1980, 1, 1, 0, 0, 0)\n',
  });
});

test("the driver's frames keep their line numbers, which a stored run may have printed", async () => {
  const { runCell } = await startTestPython(UNISOLATED);
  const print = "print(*(f'{f.name}:{f.lineno}' for f in traceback.extract_stack() if '<driver' in f.filename))";
  expect((await runCell(`import traceback\n${print}`)).stdout).toBe('serve:43 _run:57\n');
  expect((await runCell(`await echo()\n${print}`)).stdout).toBe('serve:43 _run:59 run_until_complete:77\n');
});
