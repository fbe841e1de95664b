import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { NOW, startTestPython, UNISOLATED } from './test-python.js';

const callNumbers = (pauses) => pauses.map((inputs) => inputs.map(({ n }) => n));

describe('calls', () => {
  test('every style of awaiting groups its calls into as few pauses as possible', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    await runCell(`
gate = asyncio.Semaphore(2)
async def gated(n):
    async with gate: return await echo(n=n)
async def both(): return await asyncio.gather(echo(n=1), echo({'n': 2}))
async def later(n):
    await asyncio.sleep(0.001)
    return await echo(n=n)`);
    const expectedPauses = {
      'await echo(n=1); await get_row(n=2)': '1 2',
      'await both()': '1,2',
      'asyncio.run(both()); asyncio.run(both())': '1,2 1,2',
      'await echo(n=0); asyncio.run(both()); await echo(n=3)': '0 1,2 3',
      'asyncio.get_event_loop().run_until_complete(both())': '1,2',
      'loop = asyncio.new_event_loop(); loop.run_until_complete(both()); loop.close()': '1,2',
      'await asyncio.gather(*map(gated, range(5)))': '0,1 2,3 4',
      'asyncio.run(asyncio.gather(*map(gated, range(3))))': '0,1 2',
      'await asyncio.gather(later(1), later(2))': '1,2',
      'for next in asyncio.as_completed([echo(n=n) for n in range(6)]): await next': '0,1,2,3,4,5',
      'task = asyncio.create_task(later(1))\nwhile not task.done(): await asyncio.sleep(0)': '1',
      'await echo(n=await asyncio.to_thread(lambda: time.sleep(0.01) or 1))': '1',
      "child = await asyncio.create_subprocess_exec(sys.executable, '-c', ''); await echo(n=await child.wait())": '0',
    };
    for (const [code, expected] of Object.entries(expectedPauses)) {
      const { pauses, stderr } = await runCell(code);
      expect({ code, stderr, pauses: callNumbers(pauses).join(' ') }).toEqual({ code, stderr: '', pauses: expected });
    }
  });

  test('a task group shares a pause, and a call that it cancels is never made', async ({ skip }) => {
    const { runCell } = await startTestPython(UNISOLATED);
    skip((await runCell('asyncio.TaskGroup')).returnCode !== 0, 'Task groups need Python 3.11.');
    const group = 'async with asyncio.timeout(1), asyncio.TaskGroup() as group:\n  group.create_task(echo(n=1))\n';
    expect(callNumbers((await runCell(`${group}  group.create_task(echo(n=2))`)).pauses)).toEqual([[1, 2]]);
    const failed = await runCell(`${group}  group.create_task(echo(n={2}))`);
    expect(failed).toMatchObject({ pauses: [], returnCode: 1, stderr: expect.stringContaining('ExceptionGroup') });
    expect(failed.stderr).not.toMatch(/File "(?!<cell)/);
  });

  test('a task that is left running makes no call later', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    const leave = 'async def leave():\n  global task\n  task = asyncio.create_task(echo(n=1))\n';
    expect(callNumbers((await runCell(`${leave}asyncio.run(leave()); asyncio.run(echo(n=2))`)).pauses)).toEqual([[2]]);
    expect((await runCell('await leave()')).stderr).toContain('were cancelled');
    expect(callNumbers((await runCell('await echo(n=3)')).pauses)).toEqual([[3]]);
  });

  test('a pause counts towards neither a wait_for timeout nor the time limit, but a sleep times out a wait_for', async () => {
    const { python, runCell } = await startTestPython({ ...UNISOLATED, limits: { cellSeconds: 1 } });
    await python.run('print(await asyncio.wait_for(echo(), 0.01))', { now: NOW });
    await setTimeout(1100);
    expect(await python.resume([{ text: 'late' }], { now: NOW + 3_600_000 })).toMatchObject({ stdout: 'late\n' });
    expect((await runCell('await asyncio.wait_for(asyncio.sleep(60), 0.01)')).stderr).toContain('TimeoutError');
  });

  test('a timed-out answer raises, and the cell can still resume after the wrong number of answers', async () => {
    const { python } = await startTestPython(UNISOLATED);
    await python.run('await echo()', { now: NOW });
    await expect(python.resume([], { now: NOW })).rejects.toThrow('0 answers for 1 waiting');
    await expect(python.run('', { now: NOW })).rejects.toThrow('has not finished');
    const event = await python.resume([{ timeout: 'too slow' }], { now: NOW });
    expect(event).toMatchObject({ stderr: expect.stringMatching(/TimeoutError: too slow\n$/) });
  });

  test('input that JSON would change raises in the cell', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    for (const input of ["n=float('nan')", 'n={1}', "n=b''", 'n=2**53 + 1', '[1]']) {
      const stderr = expect.stringMatching(/line 1.*(Type|Value)Error: .*echo\(\)/s);
      expect(await runCell(`await echo(${input})`)).toMatchObject({ pauses: [], stderr });
    }
  });

  test('text is passed unchanged, including NUL and lone surrogates', async () => {
    const text = 'a\0\r\n\u2028é😀\ud800 \udc80';
    const { runCell } = await startTestPython(UNISOLATED, { globals: { text } });
    const result = await runCell("print(json.loads(await echo(text=text))['text'], end='')");
    expect(result).toMatchObject({ pauses: [[{ text }]], stdout: text });
  });

  test('10,000 calls, large inputs and answers, and thousands of pauses all work', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    const { pauses, stdout } = await runCell(`
await asyncio.gather(*(echo(n=n) for n in range(10_000)))
print(sum(map(len, await asyncio.gather(*(echo(s='x' * 10**6) for _ in range(20))))))
for n in range(2000): await echo(n=n)`);
    expect([pauses.length, pauses[0].length, stdout]).toEqual([2002, 10_000, '20000160\n']);
  });
});

describe('cells', () => {
  test('variables persist after errors and exits', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    expect(await runCell('x = 1; sys.exit(3)')).toMatchObject({ returnCode: 3, stderr: '' });
    expect(await runCell("await echo(); sys.exit('why')")).toMatchObject({ returnCode: 1, stderr: 'why\n' });
    expect((await runCell('def (')).stderr).toMatch(/def \(.*SyntaxError/s);
    expect((await runCell('input()')).stderr).toContain('EOFError');
    await runCell('sys.stdout.close()');
    expect(await runCell("if __name__ == '__main__': print(x)")).toMatchObject({ stdout: '1\n', returnCode: 0 });
  });

  test("a traceback quotes the cells' own lines and no others", async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    await runCell("async def parse():\n    json.loads('Error: no')");
    const { stderr } = await runCell('asyncio.run(parse())');
    expect(stderr.match(/File .*\n.*/g)).toEqual([
      'File "<cell 3>", line 1, in <module>\n    asyncio.run(parse())',
      `File "<cell 2>", line 2, in parse\n    json.loads('Error: no')`,
    ]);
  });

  test('a wait that can never end is an error that names its line', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    const { stderr } = await runCell('await asyncio.to_thread(int)\nawait asyncio.Queue().get()');
    expect(stderr).toMatch(/can never happen.*line 2.*Queue\(\)\.get/s);
    expect((await runCell('await echo()')).returnCode).toBe(0);
  });

  test('raw writes and subprocesses print in order, and do not corrupt the channel to the worker', async () => {
    const { runCell } = await startTestPython(UNISOLATED);
    const result = await runCell(`
print('a'); os.write(1, b'{"type":"paused"}\\n\\xff\\n'); await echo()
subprocess.run([sys.executable, '-c', 'print("b"); exit("c")'])`);
    expect(result).toMatchObject({ stdout: 'a\n{"type":"paused"}\n\\xff\nb\n', stderr: 'c\n' });
  });
});

describe('replay', () => {
  test('the clock shows the given time plus the time slept, and a replay does not really sleep', async () => {
    const { python } = await startTestPython(UNISOLATED);
    const code = `
from datetime import date, datetime
print(repr(datetime.now()), date.today())
time.sleep(3600); await asyncio.sleep(3600)
print(time.strftime('%H:%M'), date.today())
await echo()
print(int(time.time()))`;
    await python.run(code, { now: NOW, replay: true });
    expect(await python.resume([{ text: '' }], { now: 5000 })).toMatchObject({
      stdout: 'datetime.datetime(2026, 3, 31, 23, 59, 58) 2026-03-31\n01:59 2026-04-01\n5\n',
    });
  });

  test('the same seed produces the same calls, and another seed produces different random values', async () => {
    const code = `
import random, secrets, uuid
done, _ = await asyncio.wait([asyncio.create_task(echo(n=n)) for n in range(20)])
await echo(
    random_values=[random.random(), random.Random().random(), str(uuid.uuid4()), secrets.token_hex(), os.urandom(8).hex()],
    order=[list(set('abcdefgh')), [task.result() for task in done], time.monotonic()],
    none=list({(n, None) for n in range(20)}) if sys.platform == 'linux' else [],
)`;
    const runWithSeed = async (seed) =>
      (await (await startTestPython(UNISOLATED, { seed })).runCell(code)).pauses[1][0];
    const [first, again, other] = await Promise.all([1, 1, 2].map(runWithSeed));
    expect(again).toEqual(first);
    expect(other.random_values.filter((value) => first.random_values.includes(value))).toEqual([]);
  });
});
