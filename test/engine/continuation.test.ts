import { afterEach, describe, expect, test } from 'vitest';
import { BANK_TOOLS, inSequence, pay } from '../support/bank.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';

const harness = sharedHarness({
  jobs: [
    bankJob(),
    bankJob({ name: 'other', tools: BANK_TOOLS.slice(1) }),
    bankJob({ name: 'local', execution: 'local' }),
  ],
});
afterEach(() => harness.api.configure({ deadContainer: 'sse_error' }));

const SET_RATE = [{ thinking: 'Keep it.', code: 'rate = 3' }, { text: 'The rate is set.' }];
const SET_AND_PRINT_RATE = [...SET_RATE, { code: "print(globals().get('rate'))" }];

describe('a run that continues another', () => {
  test.each(['job', 'other'])(
    "gets the earlier run's conversation, and its container if that is still alive (%s)",
    async (job) => {
      const { conversations, runScript } = harness.scenario();
      const { id } = await runScript(SET_RATE);
      const run = await runScript(SET_AND_PRINT_RATE, { job, after: id });

      expect(run).toMatchObject({ status: 'completed', text: '3\n', recoveries: 0 });
      expect(JSON.stringify(conversations.at(-1).messages)).toContain('The rate is set.');
      expect(conversations.at(-1).lastUserText).not.toContain('is gone');
    },
  );

  test.each(['sse_error', '404', '500', 'unavailable'])(
    'is told when the container is dead (%s)',
    async (deadContainer) => {
      const { conversations, runScript } = harness.scenario();
      const { id } = await runScript(SET_RATE);
      harness.api.configure({ deadContainer });
      harness.api.advance('6m');

      expect(await runScript(SET_AND_PRINT_RATE, { after: id })).toMatchObject({ status: 'completed', text: 'None\n' });
      expect(conversations.at(-1).lastUserText).toContain('is gone');
    },
  );

  test('with local execution is told that the variables are gone', async () => {
    const { conversations, runScript } = harness.scenario();
    const { id } = await runScript(SET_RATE, { job: 'local' });

    expect(await runScript(SET_AND_PRINT_RATE, { job: 'local', after: id })).toMatchObject({
      status: 'completed',
      text: 'None\n',
    });
    expect(conversations.at(-1).lastUserText).toContain('is gone');
  });

  test('does not see the variables of another run that continued the same run first', async () => {
    const { conversations, runScript } = harness.scenario();
    const { id } = await runScript(SET_RATE);
    await runScript([...SET_RATE, { code: 'rate = 4' }], { after: id });

    expect((await runScript(SET_AND_PRINT_RATE, { after: id })).text).toBe('None\n');
    expect(conversations.at(-1).lastUserText).toContain('is gone');
  });

  test('is told that the dry run is over, and its writes are real', async () => {
    const { bank, conversations, runScript } = harness.scenario();
    const turns = [{ code: inSequence(pay('A')) }, { text: 'Listed.' }];
    const { id } = await runScript(turns, { dryRun: true });
    await runScript([...turns, ...turns], { after: id });

    expect(conversations.at(-1).lastUserText).toContain('The dry run is over');
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('is refused if the earlier run is unknown, unfinished or incomplete, or has another execution mode', async () => {
    const { runScript } = harness.scenario();
    const [waiting, done] = await Promise.all([runScript(inSequence(pay('A', 5000))), runScript(SET_RATE)]);
    const incomplete = await runScript("await once({'invoice': 1})");

    await expect(runScript(SET_AND_PRINT_RATE, { after: incomplete.id })).rejects.toThrow(/is incomplete.*retry/);
    await expect(runScript(SET_AND_PRINT_RATE, { after: 'nobody' })).rejects.toThrow(
      'There is no run with the id "nobody"',
    );
    await expect(runScript(SET_AND_PRINT_RATE, { after: waiting.id })).rejects.toThrow(
      'Only a run in which Claude has finished',
    );
    expect((await runScript(SET_AND_PRINT_RATE, { job: 'local', after: done.id })).error).toContain(
      'with local execution to continue',
    );
  });
});
