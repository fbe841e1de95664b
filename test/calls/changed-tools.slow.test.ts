import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { payTool, WRITE_EFFECTS } from '../support/bank.js';
import { bankJob, hostedAndLocalJobs, JOBS_AND_EFFECTS, sharedHarness } from '../support/shared-harness.js';

const input = z.object({ invoice: z.string(), amount: z.number(), reason: z.string() });
const longerKey = ({ invoice, amount }) => `${invoice}-${amount}`;

/** By a run's input. The runs from before the deployment have no tenant. */
const tenants = new Map();

/** Each change has its own tools, whose prefix is its name, with `_new` after a rename. `declare` sets `formerNames`. */
const CHANGES = {
  renamed: { rename: true },
  renamed_in_one_job: { rename: true },
  declared: { rename: true, declare: true },
  rekeyed: { fields: { key: longerKey } },
  reworded: { fields: { key: longerKey }, reason: 'Billed two times.' },
  new_field: {
    fields: { input: input.extend({ company: z.string() }), key: (each) => `${each.company}/${each.invoice}` },
  },
  tenant_added: { fields: { key: ({ invoice }, { input }) => `${tenants.get(input)}/${invoice}` } },
  shortened: { oldKey: longerKey, reason: 'Billed two times.' },
  day_to_month: {
    oldKey: ({ invoice }) => `${invoice} on 2026-03-01`,
    fields: { key: ({ invoice }) => `${invoice} on 2026-03` },
  },
  renamed_and_rekeyed: { rename: true, fields: { key: longerKey } },
  scoped: { fields: { scope: 'uk' } },
  declared_scope: { fields: { scope: 'uk' }, declare: true },
};
const CASES = [
  ['renamed', 'waits', 'kept'],
  ['renamed', 'waits', 'purged'],
  ['renamed_in_one_job', 'waits', 'kept'],
  ['declared', 'is reused', 'kept'],
  ['declared', 'is reused', 'purged'],
  ['rekeyed', 'waits', 'kept'],
  ['rekeyed', 'waits', 'purged'],
  ['reworded', 'waits', 'kept'],
  ['new_field', 'waits', 'kept'],
  ['tenant_added', 'waits', 'kept'],
  ['shortened', 'waits', 'kept'],
  ['day_to_month', 'waits', 'kept'],
  ['renamed_and_rekeyed', 'waits', 'kept'],
  ['scoped', 'waits', 'kept'],
  ['declared_scope', 'is reused', 'kept'],
];

const toolsNamed = (prefix, fields = {}, formerPrefix?) =>
  WRITE_EFFECTS.map((effect) => {
    const formerNames = formerPrefix ? [`${formerPrefix}_${effect}`] : [];
    return payTool(`${prefix}_${effect}`, effect, { input, key: ({ invoice }) => invoice, formerNames, ...fields });
  });
const newPrefix = (change) => (CHANGES[change].rename ? `${change}_new` : change);
const oldTools = Object.entries(CHANGES).flatMap(([change, { oldKey }]) =>
  toolsNamed(change, oldKey && { key: oldKey }),
);
const newTools = Object.entries(CHANGES).flatMap(([change, { fields, declare }]) =>
  toolsNamed(newPrefix(change), fields, declare && change),
);
const harness = sharedHarness({ jobs: hostedAndLocalJobs({ tools: oldTools }) });

/** The invoice looks like a date, so that it could be mistaken for the month of a write that recurs. */
const invoiceOf = (bank, index) => `${bank.name}-INV-2026-${index}`;

/** Returns a cell that gathers the cases' payments. `describeCall` gives each one's tool and reason. */
function payAll(bank, cases, describeCall) {
  const calls = cases.map((each) => {
    const { tool, reason = 'Billed twice.', company } = describeCall(each[0]);
    return `${tool}(${JSON.stringify({ invoice: invoiceOf(bank, CASES.indexOf(each)), amount: 10, reason, company })})`;
  });
  return `import asyncio\nprint(*await asyncio.gather(${calls.join(', ')}), sep='\\n')`;
}

/** For each job and effect: the bank, and the run that made every payment again after the deployment. */
const results = new Map();

beforeAll(async () => {
  const payBefore = async ([job, effect]) => {
    const scenario = harness.scenario();
    for (const history of ['kept', 'purged']) {
      const cases = CASES.filter((each) => each[2] === history);
      const code = payAll(scenario.bank, cases, (change) => ({ tool: `${change}_${effect}` }));
      const run = await scenario.runScript(code, { job });
      expect(run).toMatchObject({ status: 'completed', effects: { done: cases.length } });
      if (history === 'purged') await harness.client.purge(run.id);
    }
    return { ...scenario, job, effect };
  };
  const scenarios = await Promise.all(JOBS_AND_EFFECTS.map(payBefore));

  const unchangedJob = bankJob({ name: 'unchanged', tools: toolsNamed('renamed_in_one_job') });
  await harness.restartWorker({ jobs: [...hostedAndLocalJobs({ tools: newTools }), unchangedJob] });
  const payAfter = async ({ bank, addScript, job, effect }) => {
    const code = payAll(bank, CASES, (change) => ({
      ...CHANGES[change],
      company: change === 'new_field' ? 'uk' : undefined,
      tool: `${newPrefix(change)}_${effect}`,
    }));
    const id = addScript(code);
    tenants.set(id, 'uk');
    results.set(`${job} ${effect}`, { bank, run: await harness.client.run(job, id, { id, until: 'waiting' }) });
  };
  await Promise.all(scenarios.map(payAfter));
});

describe.each(JOBS_AND_EFFECTS)('after a deployment (%s, %s)', (job, effect) => {
  test.for(CASES)('a write whose tool was %s %s, when the earlier run is %s', async (each) => {
    const [change, expected, history] = each;
    const { bank, run } = results.get(`${job} ${effect}`);
    const invoice = invoiceOf(bank, CASES.indexOf(each));
    const waiting = run.waiting.filter(({ input }) => input.invoice === invoice);
    const key = CHANGES[change].oldKey?.({ invoice, amount: 10 }) ?? invoice;
    const record = history === 'kept' ? { key, input: { invoice } } : { key: null, input: null, result: null };
    const earlier = { tool: `${change}_${effect}`, state: 'done', ...record };

    expect(waiting).toMatchObject(expected === 'waits' ? [{ reason: 'possible_repeat', earlier }] : []);
    expect((await bank.paid()).filter((line) => line === `${invoice}:10`)).toHaveLength(1);
  });

  test('the run completes with no second payment once the repeats are rejected', async () => {
    const { bank, run } = results.get(`${job} ${effect}`);
    await harness.client.reject(run.id);

    expect(await harness.waitUntilIdle(run.id)).toMatchObject({ status: 'completed', effects: { done: 0, reused: 3 } });
    expect(bank.requests).toHaveLength(CASES.length);
  });
});
