// Each case exceeds one of Temporal's limits, and would hang a workflow that kept the transcript in its history.
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { double, gather, toolWith } from '../support/tools.js';

async function runCell(tool, code) {
  const { client } = await testHarness({ jobs: [jobWith({ tools: [tool] })] }, { model: [{ code }] });
  return client.run('job');
}

const returnsOneMegabyte = toolWith({ run: ({ n }) => String(n % 10).repeat(1e6) });

test('10,000 calls in one pause complete', async () => {
  expect(
    await runCell(double, `${gather(10_000)}\nprint(results == [str(n * 2) for n in range(10_000)])`),
  ).toMatchObject({
    status: 'completed',
    text: 'True\n',
    rounds: 2,
    calls: { total: 10_000 },
  });
});

test('20 results of 1 MB complete', async () => {
  const code = `${gather(20)}\nprint(results == [str(n % 10) * 10 ** 6 for n in range(20)])`;
  expect(await runCell(returnsOneMegabyte, code)).toMatchObject({ status: 'completed', text: 'True\n' });
});

test('a 3 MB tool input completes', async () => {
  const measure = toolWith({ name: 'measure', input: z.object({ text: z.string() }), run: ({ text }) => text.length });
  const code = `print(await measure({'text': 'x' * 3_000_000}))`;
  expect(await runCell(measure, code)).toMatchObject({ status: 'completed', text: '3000000\n' });
});

test("results that exceed the API's request limit fail the run, and the error says what to change", async () => {
  expect(await runCell(returnsOneMegabyte, gather(33))).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/would be 33 MB.*limit is 32 MB. Have tools return less/),
  });
});
