import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { budgets, employees, listExpenses } from '../../examples/budget-check/data.js';
import { CREATE_SAMPLE_SALES } from '../../examples/top-customers/data.js';
import { freshEndpoints, query, testHarness } from '../support/harness.js';

/** Imports an example's config again, with these environment variables set. */
async function loadExample(name, env = {}) {
  vi.resetModules();
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return import(resolve(`examples/${name}/durable-ptc.config.ts`));
}

/** Runs an example hosted, local and pinned, checks that all three have the same output, and returns that output. */
async function runInEveryMode(name, input, env?) {
  const { job, script } = await loadExample(name, env);
  const { client } = await testHarness(
    { jobs: [job, { ...job, name: 'local', execution: 'local' }] },
    { model: script },
  );
  const pinned = resolve(`examples/${name}/script.py`);
  const runs = await Promise.all([
    client.run(name, input),
    client.run('local', input),
    client.run(name, input, { pinned }),
  ]);
  for (const run of runs) expect(run).toMatchObject({ status: 'completed', error: null, output: runs[0].output });
  return runs[0].output;
}

test('the budget check finds everyone who overspent in the quarter that it is asked about', async () => {
  const travelExpenses = (id) => listExpenses(id, 'Q1').filter(({ category }) => category === 'travel');
  const overBudget = employees
    .map(({ id, level }) => ({
      employee: id,
      budget: budgets[level],
      spent: travelExpenses(id).reduce((sum, { amount }) => sum + amount, 0),
    }))
    .filter(({ budget, spent }) => spent > budget);

  expect(employees).toHaveLength(20);
  expect(overBudget).not.toEqual([]);
  expect(await runInEveryMode('budget-check', { quarter: 'Q1' })).toEqual({ overBudget });
});

test('the top customers in the generated sales are those that PostgreSQL finds', async () => {
  const { databaseUrl } = (await freshEndpoints()).endpoints;
  await query(databaseUrl, CREATE_SAMPLE_SALES);
  const queryTop = (by, count) =>
    query(databaseUrl, `select ${by}, sum(total) as revenue from invoice group by 1 order by 2 desc, 1 limit ${count}`);

  expect(await runInEveryMode('top-customers', { count: 3 }, { SALES_DATABASE_URL: databaseUrl })).toEqual({
    topCustomers: await queryTop('customer_id as customer', 3),
    bestRegion: (await queryTop('billing_country as region', 1))[0],
  });
});

test("the top customers in Chinook's invoices are the known ones", async ({ skip }) => {
  const file = '../shared/data/chinook/invoice.csv';
  skip(!existsSync(file), `${file} is absent`);
  const { databaseUrl } = (await freshEndpoints()).endpoints;
  await query(
    databaseUrl,
    `create table invoice as select f[2]::int as customer_id, f[4] as billing_country, f[5]::numeric(10, 2) as total
     from unnest($1::text[]) line, string_to_array(line, ',') f`,
    [readFileSync(file, 'utf8').trim().split(/\r?\n/).slice(1)],
  );

  const { topCustomers, bestRegion } = await runInEveryMode('top-customers', {}, { SALES_DATABASE_URL: databaseUrl });
  expect(topCustomers.map(Object.values).join(' ')).toBe('6,49.62 26,47.62 57,46.62 45,45.62 46,45.62');
  expect(bestRegion).toEqual({ region: 'USA', revenue: '523.06' });
});

test('the payments audit finds the three mistakes in its generated data', async () => {
  expect(await runInEveryMode('payments-audit', {})).toMatchObject({
    payments: 2006,
    spellings: 601,
    suppliers: 600,
    listedTwice: [{ transactions: ['200001'], amount: '88000.00' }],
    possiblyPaidTwice: [{ transactions: ['200002', '200003'] }, { transactions: ['200004', '200005'] }],
  });
});

test.for([
  ['nowhere', /nowhere cannot be read/],
  ['scripts', /no CSV files in scripts/],
])('the payments audit rejects the folder %s', async ([folder, message]) => {
  await expect(loadExample('payments-audit', { PAYMENTS_FOLDER: folder })).rejects.toThrow(message);
});
