import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema';
import { defineTool, fromRunnableTool, ToolError } from 'durable-ptc';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createInputChecker } from '../../src/calls/check-input.js';
import { findCorrectedCalls } from '../../src/calls/corrections.js';
import { SIZE_LIMITS } from '../../src/definitions/size-limits.js';
import { bankJob, sharedHarness } from '../support/shared-harness.js';

const TOO_LARGE = 'x'.repeat(SIZE_LIMITS.directResult + 1);

const read = (name, input, run = () => 'ok') =>
  defineTool({ name, description: 'Reads.', effect: 'read', callers: 'both', input, run });

// A run's id is part of each key, so that the rows do not see each other's effects.
const write = (name, input, key, fields = {}) =>
  defineTool({
    name,
    description: 'Writes.',
    effect: 'once',
    concurrency: 50,
    input,
    key: (value, { runId }) => `${key(value)}/${runId.replace(/\d/g, (digit) => 'ghijklmnop'[digit])}`,
    run: () => 'ok',
    ...fields,
  });

const invoiceId = z.string().regex(/^[A-Z]+(-\d+)+$/);
const currency = z.enum(['EUR', 'USD']).optional();
const payment = z.strictObject({
  invoice: invoiceId,
  amount: z.number().max(1000),
  currency,
  reason: z.string().optional(),
});
const pay = write('pay', payment, ({ invoice }) => invoice, { notes: ['reason'] });
const getInvoice = read('get_invoice', z.object({ invoice: invoiceId, year: z.number().optional() }));

const TOOLS = [
  pay,
  getInvoice,
  write('refund', z.object({ invoice: z.string(), amount: z.number() }), ({ invoice }) => invoice, {
    run: ({ invoice, amount }) => (/^INV/.test(invoice) && amount < 100 ? 'ok' : Promise.reject(new ToolError('No.'))),
  }),
  write('transfer', z.object({ from: z.string(), to: z.string(), amount: z.number() }), ({ from, to }) => from + to),
  write('close_day', z.object({ day: z.iso.date() }), ({ day }) => day),
  write('archive', z.object({ ids: z.array(z.string()).max(2) }), ({ ids }) => ids.join()),
  read('get_order', z.object({ id: z.number().positive() })),
  read('get_budget', z.object({ team: z.string(), quarter: z.int().min(1).max(4) })),
  read(
    'search',
    z.object({
      supplier: z.string(),
      status: z.enum(['open', 'paid']).optional(),
      since: z.iso.date().optional(),
      limit: z.int().max(100).optional(),
      filter: z.object({ country: z.string().length(2), minimum: z.number().optional() }).optional(),
    }),
  ),
  read(
    'get_period',
    z.object({ team: z.string(), from: z.iso.date(), to: z.iso.date() }).refine(({ from, to }) => from <= to),
  ),
  read('get_rows', z.looseObject({}), (input) => (input.limit <= 100 || input.since > '2026' ? 'ok' : TOO_LARGE)),
  read('query', z.object({ sql: z.string() }), ({ sql }) => (sql.includes('*') ? TOO_LARGE : 'ok')),
  read('count_words', z.object({ text: z.string() })),
  fromRunnableTool(
    betaTool({
      name: 'send_mail',
      description: 'Sends.',
      inputSchema: {
        type: 'object',
        properties: {
          to: { type: 'string', pattern: '@' },
          copies: { type: 'integer' },
          priority: { enum: ['low', 'high'] },
        },
        required: ['to', 'copies'],
        additionalProperties: false,
      },
      run: () => 'ok',
    }),
    { approval: false },
  ),
];

const harness = sharedHarness({
  jobs: [
    bankJob({ name: 'local', execution: 'local', tools: TOOLS }),
    bankJob({ tools: TOOLS }),
    bankJob({ name: 'answers', tools: [], output: z.object({ total: z.number() }) }),
  ],
});

const call = (tool, input) => `await ${tool}(${JSON.stringify(input)})`;
/** A cell that calls the tool with each input, one after another. */
const cell = (tool, ...inputs) => ({ code: inputs.map((input) => call(tool, input)).join('\n') });
/** One cell for each input. */
const tries = (tool, ...inputs) => inputs.map((input) => cell(tool, input));
/** One direct call for each input, since a direct call's result is the cheapest to make too large. */
const directTries = (name, ...inputs) => inputs.map((input) => ({ calls: [{ name, input }] }));
/** A cell that makes one call for each `n`, all at once. */
const fanOut = (tool, input, numbers = 'range(1, 51)') => ({
  code: `import asyncio\nawait asyncio.gather(*[${tool}(${input}) for n in ${numbers}])`,
});

const A = { invoice: 'INV-7', amount: 10 };
const B = { invoice: 'INV-8', amount: 10 };
const ACME = { supplier: 'Acme Ltd' };
const MAIL = { to: 'ann@example.com', copies: 1 };
const wrongPayments = fanOut('pay', "{'invoice': n, 'amount': 10}");
const PAYMENT_N = "{'invoice': f'INV-{n}', 'amount': 10}";

// biome-ignore format: one row for each case
const CORRECTED = [
  ['an amount as text', tries('pay', { ...A, amount: '10' }, A)],
  ['an amount with a currency sign', tries('transfer', { from: 'a', to: 'b', amount: '$1,200.50' }, { from: 'a', to: 'b', amount: 1200.5 })],
  ['a list with an item of the wrong type', tries('archive', { ids: ['a1', 2] }, { ids: ['a1', '2'] })],
  ['an amount over the maximum', tries('pay', { ...A, amount: 1001 }, A)],
  ['a key as a number', tries('pay', { ...A, invoice: 7 }, A)],
  ['a key without its year', tries('pay', { ...A, invoice: '7' }, { ...A, invoice: 'INV-2026-007' })],
  ['a key in lower case', tries('pay', { ...A, invoice: 'inv 7' }, A)],
  ['a key under a wrong name', tries('pay', { invoice_id: 'INV-7', amount: 10 }, A)],
  ['a wrong key, with a note that is then reworded', tries('pay', { ...A, invoice: 7, reason: 'Due.' }, { ...A, reason: 'Overdue.' })],
  ['a missing amount', tries('pay', { invoice: 'INV-7' }, A)],
  ['an extra field', tries('pay', { ...A, urgent: 1 }, A)],
  ['a date in a key', tries('close_day', { day: '03/01/2026' }, { day: '2026-03-01' })],
  ["a write's list that is then sent in parts", [cell('archive', { ids: ['a1', 'a2', 'a3'] }), cell('archive', { ids: ['a1', 'a2'] }, { ids: ['a3'] })]],
  ["a read's id as text", tries('get_order', { id: '7' }, { id: 7 })],
  ["a read's id under a wrong name", tries('get_order', { order_id: 7 }, { id: 7 })],
  ['a quarter by its name', tries('get_budget', { team: 'ops', quarter: 'Q3' }, { team: 'ops', quarter: 3 })],
  ['a missing field of a read', tries('get_budget', { team: 'ops' }, { team: 'ops', quarter: 3 })],
  ['a value that an enum does not have', tries('search', { ...ACME, status: 'unpaid' }, { ...ACME, status: 'open' })],
  ['an invalid option that is then left out', tries('search', { ...ACME, status: 'all' }, ACME)],
  ['a date in words', tries('search', { ...ACME, since: 'March 1, 2026' }, { ...ACME, since: '2026-03-01' })],
  ['a month for a date', tries('search', { ...ACME, since: '2026-03' }, { ...ACME, since: '2026-03-01' })],
  ['a time for a date', tries('search', { ...ACME, since: '2026-03-01T00:00:00Z' }, { ...ACME, since: '2026-03-01' })],
  ['a relative date', tries('search', { ...ACME, since: 'yesterday' }, { ...ACME, since: '2026-03-01' })],
  ['a limit out of range', tries('search', { ...ACME, limit: 5000 }, { ...ACME, limit: 100 })],
  ['a nested value', tries('search', { ...ACME, filter: { country: 'Germany' } }, { ...ACME, filter: { country: 'DE' } })],
  ['a nested field under a wrong name', tries('search', { ...ACME, filter: { land: 'DE' } }, { ...ACME, filter: { country: 'DE' } })],
  ['a value for an object', tries('search', { ...ACME, filter: 'DE' }, { ...ACME, filter: { country: 'DE' } })],
  ['two mistakes at once', tries('search', { name: 'Acme Ltd', limit: '20' }, { ...ACME, limit: 20 })],
  ['dates in the wrong order', tries('get_period', { team: 'ops', from: '2026-03-31', to: '2026-03-01' }, { team: 'ops', from: '2026-03-01', to: '2026-03-31' })],
  ['a result that is then paged', directTries('get_rows', ACME, { ...ACME, limit: 100 }, { ...ACME, limit: 100, offset: 100 })],
  ['a page that is then made smaller', directTries('get_rows', { account: 1200, limit: 9000 }, { account: 1200, limit: 100 })],
  ['a result that is then narrowed', directTries('get_rows', { ...ACME, since: '2020-01-01' }, { ...ACME, since: '2026-01-01' })],
  ['a query that is then narrowed', directTries('query', { sql: 'select * from invoices' }, { sql: 'select sum(amount) from invoices' })],
  ['an input that is then sent in parts', [{ code: `await count_words({'text': 'word ' * ${SIZE_LIMITS.callInput >> 2}})` }, cell('count_words', { text: 'word word' })]],
  ['a fan-out of 50 writes', [wrongPayments, fanOut('pay', PAYMENT_N, 'range(50, 0, -1)')]],
  ['a fan-out over two fields', [fanOut('get_budget', "{'team': f't{n // 4}', 'quarter': f'Q{n % 4 + 1}'}"), fanOut('get_budget', "{'team': f't{n // 4}', 'quarter': n % 4 + 1}", 'range(50, 0, -1)')]],
  ['a fan-out of 50 reads', [fanOut('get_order', "{'id': str(n)}"), fanOut('get_order', "{'id': n}")]],
  ['one call, and then the fan-out that it was part of', [cell('pay', { ...A, invoice: 7 }), fanOut('pay', PAYMENT_N)]],
  ['the same mistake twice in a cell', [cell('get_order', { id: '7' }, { id: '7' }), cell('get_order', { id: 7 })]],
  ['a write, in the same cell', [cell('pay', { ...A, invoice: 7 }, A)]],
  ['a read, in the same cell', [cell('get_order', { id: '7' }, { id: 7 })]],
  ['a limit, in the same cell', [cell('search', { ...ACME, limit: 5000 }, { ...ACME, limit: 100 })]],
  ['two wrong tries', tries('pay', { id: 7, amount: 10 }, { invoice: 7, amount: 10 }, A)],
  ['a wrong tool name', [...directTries('get_orders', { id: 7 }), ...directTries('get_order', { id: 7 })]],
  ['an answer', tries('submit_result', { sum: 1 }, { total: 2 }), { job: 'answers' }],
  ['a write in a dry run', tries('pay', { ...A, invoice: 7 }, A), { dryRun: true }],
  ["an adopted tool's types", tries('send_mail', { ...MAIL, copies: '1', priority: 'urgent' }, { ...MAIL, priority: 'high' })],
  ["an adopted tool's missing field", tries('send_mail', { to: 'ann7@example.com' }, { ...MAIL, to: 'ann7@example.com' })],
  ["an adopted tool's wrong field name", tries('send_mail', { recipient: MAIL.to, copies: 1 }, MAIL)],
  ["an adopted tool's address", tries('send_mail', { ...MAIL, to: 'ann' }, MAIL)],
];

// The number is how many calls stay failed, if that is not one.
// biome-ignore format: one row for each case
const NOT_CORRECTED = [
  ['another invoice', tries('pay', { ...A, amount: '10' }, { ...B, amount: 20 })],
  ['another invoice with the same amount', tries('pay', { ...A, amount: '10' }, B)],
  ['another invoice, after an invalid key', tries('pay', { ...A, invoice: 7 }, B)],
  ['another invoice, after a wrong field name', tries('pay', { invoice_id: 'INV-7', amount: 10 }, B)],
  ['another invoice of the same year', tries('pay', { ...A, invoice: 'INV/2026/7' }, { ...A, invoice: 'INV-2026-8' })],
  ['the same number in another year', tries('pay', { ...A, invoice: 'INV/2025/7' }, { ...A, invoice: 'INV-2026-7' })],
  ['an invoice that only shares the year', tries('pay', { ...A, invoice: 2026 }, { ...A, invoice: 'INV-2026-8' })],
  ['the same number in another series', tries('pay', { ...A, invoice: 'CRN 7' }, A)],
  ['a transfer in the other direction', tries('transfer', { from: 'a', to: 'b', amount: '10' }, { from: 'b', to: 'a', amount: 10 })],
  ['another day', tries('close_day', { day: 'March 1, 2026' }, { day: '2026-04-01' })],
  ["one part of a write's list", tries('archive', { ids: ['a1', 'a2', 'a3'] }, { ids: ['a1', 'a2'] })],
  ['a rerun that drops the refused call', [cell('pay', A, { amount: 10 }), cell('pay', A)]],
  ['the next write of the same cell', [cell('pay', { amount: 10 }, B)]],
  ['the right call before the wrong one', tries('get_order', { id: 7 }, { id: 0 })],
  ['one of 50 writes', [wrongPayments, cell('pay', A)], 49],
  ['49 of 50 writes, and another', [wrongPayments, fanOut('pay', PAYMENT_N, 'range(2, 52)')]],
  ['one of 50 reads', [fanOut('get_order', "{'id': str(n)}"), cell('get_order', { id: 7 })], 49],
  ['another order', tries('get_order', { id: '7' }, { id: 8 })],
  ['another order, after an id out of range', tries('get_order', { id: -7 }, { id: 8 })],
  ['another quarter', tries('get_budget', { team: 'ops', quarter: 'Q3' }, { team: 'ops', quarter: 4 })],
  ['another supplier', tries('search', { ...ACME, limit: 5000 }, { supplier: 'Beta Ltd', limit: 100 })],
  ["another team's period", tries('get_period', { team: 'ops', from: '2026-03-31', to: '2026-03-01' }, { team: 'law', from: '2026-03-01', to: '2026-03-31' })],
  ["a page of another supplier's rows", directTries('get_rows', ACME, { supplier: 'Beta Ltd', limit: 100 })],
  ["a page of another account's rows", directTries('get_rows', { account: 1200 }, { account: 1100, limit: 100 })],
  ["a page of another month's rows", directTries('get_rows', { month: '2026-03' }, { month: '2026-04', limit: 100 })],
  ['another tool', [cell('pay', { ...A, amount: '10' }), cell('get_invoice', { invoice: 'INV-7' })]],
  ["an adopted tool's other recipient", tries('send_mail', { ...MAIL, copies: '1' }, { ...MAIL, to: 'bob@example.com' })],
  ["an adopted tool's other address", tries('send_mail', { ...MAIL, to: 'bob' }, MAIL)],
];

describe.concurrent('a run', () => {
  test.for(CORRECTED)('completes after Claude corrects %s', async ([, script, options]) => {
    const run = await harness.scenario().runScript(script, options);

    expect(run).toMatchObject({ status: 'completed', failures: [] });
    const refusals = "select from durable_ptc._calls where run_id = $1 and state = 'refused'";
    expect(await harness.sql(refusals, [run.id])).not.toEqual([]);
  });

  test.for(NOT_CORRECTED)('is incomplete if a refused call is followed only by %s', async ([, script, failed = 1]) => {
    expect(await harness.scenario().runScript(script)).toMatchObject({ status: 'incomplete', calls: { failed } });
  });
});

describe.concurrent.for([
  ['hosted', {}],
  ['local', { job: 'local' }],
])('a %s run', ([, options]) => {
  // biome-ignore format: one row for each case
  test.for([
    ['completed', 'a declined id is sent again with its prefix', tries('refund', { ...A, invoice: '7' }, A)],
    ['incomplete', 'a declined id is followed by another', tries('refund', { ...A, invoice: '7' }, B)],
    ['incomplete', 'a declined id gains its prefix and another amount', tries('refund', { invoice: '7', amount: 500 }, A)],
    ['incomplete', 'a declined id is followed by one of another series', tries('refund', { ...A, invoice: 'IN-7' }, A)],
    ['incomplete', 'a name in a wrong field is followed by another name', tries('search', { name: 'Acme' }, { supplier: 'Zed' })],
  ])('is %s if %s', async ([status, , script]) => {
    expect(await harness.scenario().runScript(script, options)).toMatchObject({ status });
  });
});

describe('10,000 refused calls are judged in linear time', () => {
  const COUNT = 10_000;

  test.for([
    ['in the same order', (n) => n, COUNT],
    ['in reverse order', (n) => COUNT - 1 - n, COUNT],
    ['in a shuffled order', (n) => (n * 7919) % COUNT, COUNT],
    ['never', (n) => n + COUNT, 0],
  ])('if they are made again %s', async ([, reorder, corrected]) => {
    const check = createInputChecker(getInvoice, {});
    const toCall = async (input, seq) => {
      const undone = seq < COUNT;
      const entry = undone ? 1 : 2;
      const state = undone ? 'refused' : 'succeeded';
      return {
        ...(await check(input)),
        seq,
        entry,
        firstEntry: entry,
        step: `${entry}`,
        digest: `${seq}`,
        state,
        undone,
      };
    };
    const numbers = [...Array(COUNT).keys()];
    const inputs = [...numbers, ...numbers.map((n) => `INV-${reorder(n)}`)].map((invoice) => ({ invoice, year: 1999 }));
    const calls = await Promise.all(inputs.map(toCall));

    // Comparing every pair would take minutes. Processor time does not depend on the machine's load.
    const start = process.cpuUsage();
    expect(findCorrectedCalls(calls)).toHaveLength(corrected);
    expect(process.cpuUsage(start).user / 1e6).toBeLessThan(15);
  });
});
