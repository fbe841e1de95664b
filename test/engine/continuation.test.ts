import { afterEach, describe, expect, test } from 'vitest';
import { inTurn, pay } from '../support/bank.js';
import { bankJob, sharedHarness, TOOLS } from '../support/shared-harness.js';

const house = sharedHarness({
  jobs: [bankJob(), bankJob({ name: 'other', tools: TOOLS.slice(1) }), bankJob({ name: 'local', execution: 'local' })],
});
afterEach(() => house.api.configure({ deadContainer: 'sse_error' }));

const FIRST = [{ thinking: 'Keep it.', code: 'rate = 3' }, { text: 'The rate is set.' }];
const BOTH = [...FIRST, { code: "print(globals().get('rate'))" }];

describe('a run that continues another', () => {
  test.each(['job', 'other'])('has its conversation, and its container while that lives (%s)', async (job) => {
    const { heard, play } = house.scene();
    const { id } = await play(FIRST);
    const run = await play(BOTH, { job, after: id });

    expect(run).toMatchObject({ status: 'completed', text: '3\n', recoveries: 0 });
    expect(JSON.stringify(heard.at(-1).messages)).toContain('The rate is set.');
    expect(heard.at(-1).lastUserText).not.toContain('is gone');
  });

  test.each(['sse_error', '404', '500', 'unavailable'])('is told when the container is dead (%s)', async (form) => {
    const { heard, play } = house.scene();
    const { id } = await play(FIRST);
    house.api.configure({ deadContainer: form });
    house.api.advance('6m');

    expect(await play(BOTH, { after: id })).toMatchObject({ status: 'completed', text: 'None\n' });
    expect(heard.at(-1).lastUserText).toContain('is gone');
  });

  test('with local execution is told that the variables are gone', async () => {
    const { heard, play } = house.scene();
    const { id } = await play(FIRST, { job: 'local' });

    expect(await play(BOTH, { job: 'local', after: id })).toMatchObject({ status: 'completed', text: 'None\n' });
    expect(heard.at(-1).lastUserText).toContain('is gone');
  });

  test('does not see the variables of another that continued it first', async () => {
    const { heard, play } = house.scene();
    const { id } = await play(FIRST);
    await play([...FIRST, { code: 'rate = 4' }], { after: id });

    expect((await play(BOTH, { after: id })).text).toBe('None\n');
    expect(heard.at(-1).lastUserText).toContain('is gone');
  });

  test('is told that the dry run is over, and its writes are real', async () => {
    const { bank, heard, play } = house.scene();
    const turns = [{ code: inTurn(pay('A')) }, { text: 'Listed.' }];
    const { id } = await play(turns, { dryRun: true });
    await play([...turns, ...turns], { after: id });

    expect(heard.at(-1).lastUserText).toContain('The dry run is over');
    expect(await bank.paid()).toEqual(['A:10']);
  });

  test('is refused if that run is unknown, unfinished, incomplete or of the other execution', async () => {
    const { play } = house.scene();
    const [waiting, done] = await Promise.all([play(inTurn(pay('A', 5000))), play(FIRST)]);
    const gappy = await play("await once({'invoice': 1})");

    await expect(play(BOTH, { after: gappy.id })).rejects.toThrow(/is incomplete.*retry/);
    await expect(play(BOTH, { after: 'nobody' })).rejects.toThrow('There is no run with the id "nobody"');
    await expect(play(BOTH, { after: waiting.id })).rejects.toThrow('Only a run in which Claude has finished');
    expect((await play(BOTH, { job: 'local', after: done.id })).error).toContain('with local execution to continue');
  });
});
