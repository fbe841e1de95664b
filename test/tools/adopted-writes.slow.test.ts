import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mcpTools } from 'durable-ptc';
import { afterAll, describe, expect, test } from 'vitest';
import { BANK_TOOLS, inParallel, inSequence, linesOf, pay } from '../support/bank.js';
import { EXECUTIONS, hostedAndLocalJobs, sharedHarness } from '../support/shared-harness.js';

const folder = mkdtempSync(join(tmpdir(), 'durable-ptc-outbox-'));
const outbox = join(folder, 'outbox');
writeFileSync(outbox, '');
afterAll(() => rmSync(folder, { recursive: true }));

const server = { command: process.execPath, args: ['test/tools/outbox-server.js', outbox] };
const adopt = (overrides) => mcpTools(server, { tools: { mail: overrides } });
const adopted = await Promise.all([adopt({ approval: false }), adopt({ name: 'approved_mail' })]);
const harness = sharedHarness({ jobs: hostedAndLocalJobs({ tools: [...adopted.flat(), ...BANK_TOOLS] }) });

const REJECTED = 'Error: A person rejected this call.';
/** Python for text that is different every time. The sandbox replays `os.urandom`, but not the device. */
const CHANGING_TEXT = `open('/dev/urandom', 'rb').read(8).hex()`;
const CHANGING_BODY = `'x' * 200 + ${CHANGING_TEXT}`;

function scenario(job) {
  const { bank, runScript } = harness.scenario();
  const prefix = `${bank.name}/`;
  return {
    run: (script) => runScript(script, { job }),
    mail: (to, body = `'Hello'`, tool = 'mail') => `${tool}({'to': '${prefix}${to}', 'body': ${body}})`,
    /** Returns the recipient of each mail that the server received. */
    received: () =>
      readFileSync(outbox, 'utf8')
        .split('\n')
        .flatMap((line) => (line.startsWith(prefix) ? line.slice(prefix.length) : []))
        .sort(),
  };
}

/** Makes the run lose its container, as it would while a person takes days to decide. */
const waitForDays = (id) => harness.backdate(id, '2 days');

describe.concurrent.each(EXECUTIONS)('a write to an MCP server (%s)', (job) => {
  test('that is made three times in sequence asks twice, and each approval sends one more', async () => {
    const { run, mail, received } = scenario(job);
    const { id } = await run(inSequence(mail('ann'), mail('ann'), mail('ann')));
    for (const sent of [1, 2]) {
      const { waiting } = await harness.waitUntilIdle(id);
      expect(waiting).toMatchObject([{ reason: 'possible_repeat', earlier: { call: `${id}#1`, state: 'done' } }]);
      expect(received()).toHaveLength(sent);
      await waitForDays(id);
      await harness.client.approve(id);
    }

    expect(await harness.waitUntilIdle(id)).toMatchObject({ status: 'completed', effects: { done: 3 } });
    expect(received()).toHaveLength(3);
  });

  test.each([
    ['all are approved', ['approve', 'approve', 'approve']],
    ['the first is rejected', ['reject', 'approve', 'approve']],
    ['the second is rejected', ['approve', 'reject', 'approve']],
  ])('that is gathered three times follows each decision, when %s', async (_, verdicts) => {
    const { run, mail, received } = scenario(job);
    const { id, waiting } = await run(inParallel(...Array(3).fill(mail('ann', `'Hello'`, 'approved_mail'))));
    expect(waiting.map(({ reason }) => reason)).toEqual(['approval', 'possible_repeat', 'possible_repeat']);
    await waitForDays(id);
    // The last call is decided first, so that the writes are not done in the order in which they were requested.
    for (const index of [2, 1, 0]) {
      expect(await harness.client[verdicts[index]](waiting[index].call)).toHaveLength(1);
      expect((await harness.waitUntilIdle(id)).waiting).toHaveLength(index);
    }

    const lines = linesOf(await harness.waitUntilIdle(id));
    expect(lines.sort()).toEqual(verdicts.map((verdict) => (verdict === 'approve' ? 'sent' : REJECTED)).sort());
    expect(received()).toHaveLength(lines.filter((line) => line === 'sent').length);
  });

  test('is made again by another run, without a question', async () => {
    const { run, mail, received } = scenario(job);
    for (const _ of [1, 2]) expect((await run(inSequence(mail('ann')))).status).toBe('completed');
    expect(received()).toEqual(['ann', 'ann']);
  });

  test('is reused when Claude corrects a cell that raised, and similar new writes raise no question', async () => {
    const { run, mail, received } = scenario(job);
    const ended = await run([
      { code: `${inSequence(mail('ann'), mail('bob'))}\nraise KeyError('total')` },
      { code: inSequence(mail('ann'), mail('cy')) },
    ]);

    expect(ended).toMatchObject({ status: 'completed', effects: { done: 3, reused: 1 } });
    expect(received()).toEqual(['ann', 'bob', 'cy']);
  });

  test('waits if its attachment has other bytes when Claude corrects a cell that raised', async () => {
    const { run, mail, received } = scenario(job);
    const code = inSequence(mail('ann', CHANGING_BODY));
    const { id, waiting } = await run([{ code: `${code}\nraise KeyError('total')` }, { code }]);

    expect(waiting).toMatchObject([{ reason: 'possible_repeat', earlier: { call: `${id}#1` } }]);
    expect(received()).toEqual(['ann']);
  });
});

describe.concurrent.each(EXECUTIONS)('a mail that changes in every recovery (%s)', (job) => {
  test.each([
    ['an attachment', CHANGING_BODY],
    ['a short text', CHANGING_TEXT],
  ])('with %s waits, shows the mail to the same person, and stays rejected', async (_, body) => {
    const { run, mail, received } = scenario(job);
    const { id } = await run(`${inParallel(mail('ann', body), mail('bob', body))}\n${inSequence(pay('A', 5000))}`);
    await waitForDays(id);
    await harness.client.approve(id);
    const { waiting } = await harness.waitUntilIdle(id);

    expect(waiting).toMatchObject(Array(2).fill({ reason: 'possible_repeat' }));
    for (const { input, earlier } of waiting) expect(earlier.input.to).toBe(input.to);
    await waitForDays(id);
    await harness.client.reject(id);
    expect(await harness.waitUntilIdle(id)).toMatchObject({ status: 'completed', recoveries: 2 });
    expect(received()).toEqual(['ann', 'bob']);
  });

  test('stays rejected, and the rejection does not spread to the next mail to that person', async () => {
    const { run, mail, received } = scenario(job);
    const { id } = await run(inSequence(...Array(2).fill(mail('ann', CHANGING_BODY, 'approved_mail'))));
    await waitForDays(id);
    await harness.client.reject(id);

    expect(await harness.waitUntilIdle(id)).toMatchObject({ recoveries: 1, waiting: [{ reason: 'approval' }] });
    expect(await harness.sql('select from durable_ptc._calls where run_id = $1', [id])).toHaveLength(3);
    expect(received()).toEqual([]);
  });
});
