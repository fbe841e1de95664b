// Random payment jobs, for the property that `completed` means every payment was made exactly once.

import { createHash } from 'node:crypto';
import { ToolError } from 'durable-ptc';
import { misbehave } from 'durable-ptc/testing';
import { expect } from 'vitest';
import { BANK_TOOLS, owedTool, WRITE_EFFECTS } from '../support/bank.js';
import { bankJob } from '../support/shared-harness.js';

const tools = [...BANK_TOOLS, owedTool('approved_read', { approval: true })];

export const PAYMENT_JOBS = ['hosted', 'local'].map((execution) => bankJob({ name: execution, execution, tools }));

/** Kills one run's container as its next request arrives. Other runs keep theirs, so tests can run concurrently. */
export async function killContainerOf(harness, runId) {
  const [{ container }] = await harness.sql(
    "select position ->> 'container' as container from durable_ptc._entries where run_id = $1 order by n desc limit 1",
    [runId],
  );
  harness.api.inject({ type: 'dead_container', when: (request) => request.container === container });
}

/** Returns the text that the model must respond to, or undefined if it is responding to a result. */
export function lastUserText({ messages }) {
  const { role, content } = messages.at(-1);
  return role === 'user' ? content.at(-1).text : undefined;
}

function createPlan(seed) {
  let draws = 0;
  const random = () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const pick = (items) => items[Math.floor(random() * items.length)];
  const invoices = Array.from({ length: pick([2, 3, 4, 5]) }, (_, n) => n + 1);
  const sometimes = (chance) => (random() < chance ? pick(invoices) : 0);
  const job = pick(['hosted', 'local']);
  // Each of the fields after `tool` is the number of the invoice at which that happens, or 0 for never.
  return {
    job,
    invoices,
    tool: pick(WRITE_EFFECTS),
    lostAt: sometimes(0.5),
    crashAt: sometimes(0.3),
    crash: job === 'local' ? pick(['1 / 0', "print('x' * 300_000)"]) : '1 / 0',
    refusedAt: sometimes(0.3),
    mistake: pick(["{'invoice': invoice, 'amount': '10'}", "{'id': invoice, 'amount': 10}"]),
    declinedAt: sometimes(0.35),
    decline: pick(['once', 'once', 'always', 'expected']),
  };
}

/** The first cell has the plan's mistakes. A local cell is lost if its replay after an approval takes another path. */
function writeCell(plan, { hasMistakes, canBeLost }) {
  const at = (number, statement) => `    if invoice.strip()[4:] == '${number}': ${statement}`;
  const isLost = canBeLost && plan.job === 'local' && plan.lostAt > 0;
  return [
    isLost && "await owed({'invoice': open('/dev/urandom', 'rb').read(8).hex()})",
    `for invoice in ${JSON.stringify(plan.invoices.map((n) => `INV-${n}`))}:`,
    "    payment = {'invoice': invoice, 'amount': 10}",
    hasMistakes && at(plan.crashAt, plan.crash),
    hasMistakes && at(plan.refusedAt, `payment = ${plan.mistake}`),
    `    print(await ${plan.tool}(payment))`,
    isLost && at(plan.lostAt, "await approved_read({'invoice': 'pause'})"),
  ]
    .filter(Boolean)
    .join('\n');
}

/** This model runs its cell when it is asked to, and again without its mistakes after a failure that it can fix. */
function createGoodModel(plan) {
  return (conversation) => {
    const { cells, messages } = conversation;
    const { stdout = '', stderr = '' } = cells.at(-1) ?? {};
    const failed = stderr !== '' || /\[stderr\]|schema|Try again/.test(stdout);
    if (!lastUserText(conversation) && !failed) return { text: 'Paid.' };
    const canBeLost = messages.length === 1 && messages[0].content.length === 1;
    return { code: writeCell(plan, { hasMistakes: cells.length === 0, canBeLost }) };
  };
}

const invoiceNumber = (text) => Number(text.match(/\d+/)[0]);

function injectFaults(harness, bank, plan) {
  const seen = new Set();
  bank.onPay = async (apply, { runId }, { invoice }) => {
    const number = invoiceNumber(invoice);
    const isFirstRequest = !seen.has(number);
    seen.add(number);
    if (isFirstRequest && number === plan.lostAt && plan.job === 'hosted') await killContainerOf(harness, runId);
    if (number !== plan.declinedAt || (plan.decline === 'once' && !isFirstRequest)) return apply();
    throw new ToolError(plan.decline === 'once' ? 'Try again.' : 'No funds.', {
      expected: plan.decline === 'expected',
    });
  };
}

/** Acts as an operator who rejects every possible repeat, and approves everything else. */
async function runToEnd(harness, scenario, model, job) {
  let run = await scenario.runScript(model, { job });
  let rejections = 0;
  while (run.status === 'waiting') {
    for (const { call, reason, tool } of run.waiting) {
      // A payment needs approval here only if a person has rejected another spelling of its key.
      const isRepeat = reason === 'possible_repeat' || tool !== 'approved_read';
      rejections += Number(isRepeat);
      await harness.client[isRepeat ? 'reject' : 'approve'](call);
    }
    run = await harness.waitUntilIdle(run.id);
  }
  return { run, rejections };
}

/** Runs one random job, and checks the promise against what the bank received. Returns what happened. */
async function checkPaymentRun(harness, seed, misbehaves) {
  const plan = createPlan(seed);
  const scenario = harness.scenario();
  const kinds = new Set();
  const goodModel = createGoodModel(plan);
  const model = misbehaves ? misbehave(goodModel, { seed, onMisbehave: (kind) => kinds.add(kind) }) : goodModel;
  injectFaults(harness, scenario.bank, plan);
  const { run, rejections } = await runToEnd(harness, scenario, model, plan.job);

  const paid = (await scenario.bank.paid()).map(invoiceNumber).sort();
  const context = JSON.stringify({ seed, plan, kinds: [...kinds], error: run.error });
  expect(paid, context).toEqual([...new Set(paid)]);
  const isUnpayable = plan.declinedAt > 0 && plan.decline === 'always';
  if (!misbehaves) expect(run.status, context).toBe(isUnpayable ? 'incomplete' : 'completed');
  expect(['completed', 'incomplete'], context).toContain(run.status);

  if (run.status === 'completed') {
    // The journal cannot know of a payment that no cell asked for, so a model that stops early answers only for the rest.
    const calls = await harness.sql('select input from durable_ptc._calls where run_id = $1 and tool = $2', [
      run.id,
      plan.tool,
    ]);
    const requested = plan.invoices.filter((n) =>
      calls.some(({ input }) => invoiceNumber(input.invoice ?? input.id) === n),
    );
    const intended = kinds.has('stop_early') ? requested : plan.invoices;
    expect(paid, context).toEqual(intended.filter((n) => n !== plan.declinedAt || plan.decline === 'once'));
  }
  return { status: run.status, kinds: [...kinds], recoveries: run.recoveries, rejections };
}

/** Checks the runs of the seeds from `first` on, a few at a time. */
export async function checkPaymentRuns(harness, { first, count, misbehaves }) {
  const seeds = Array.from({ length: count }, (_, offset) => first + offset).values();
  const results = [];
  const work = async () => {
    for (const seed of seeds) results.push(await checkPaymentRun(harness, seed, misbehaves));
  };
  await Promise.all(Array.from({ length: 4 }, work));
  return results;
}
