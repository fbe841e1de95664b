import { defineTool } from 'durable-ptc';
import { z } from 'zod';

export const WRITE_EFFECTS = ['once', 'idempotent', 'transactional'] as const;
export const PAYMENTS_TABLE = 'create table payments (bank text, line text)';

const banks = new Map<string, Bank>();

/** A run's id starts with the name of its bank, so tests that share a worker cannot see each other's payments. */
export const findBank = (runId: string) => banks.get(runId.split('.')[0]);

/** A fake outside system that records what the tools do to it. Tests replace `onPay` and `onRead` to inject faults. */
export class Bank {
  /** The tool context of every payment attempt that reached the bank. */
  readonly requests: any[] = [];
  /** The invoice of every read that reached the bank. */
  readonly reads: string[] = [];
  onPay = (apply, _context, _payment): unknown => apply();
  onRead = (answer, _context, _invoice): unknown => answer();
  /** Transactional payments are not here, but in the payments table. */
  readonly #payments = new Map<unknown, string>();

  constructor(
    readonly name: string,
    private readonly sql: (text: string, values: unknown[]) => Promise<any[]>,
  ) {
    banks.set(name, this);
  }

  /** Returns each payment that took effect, as `invoice:amount`. */
  async paid(): Promise<string[]> {
    const rows = await this.sql('select line from payments where bank = $1', [this.name]);
    return [...this.#payments.values(), ...rows.map(({ line }) => line)].sort();
  }

  pay(effect, payment, context) {
    this.requests.push(context);
    const line = `${payment.invoice}:${payment.amount}`;
    const apply = async () => {
      if (effect === 'transactional') await context.db.query('insert into payments values ($1, $2)', [this.name, line]);
      else this.#payments.set(effect === 'idempotent' ? context.idempotencyKey : Symbol(), line);
      return { receipt: line };
    };
    return this.onPay(apply, context, payment);
  }

  /** Returns 100 minus the `once` and `idempotent` payments for the invoice. */
  owed(invoice: string, context) {
    this.reads.push(invoice);
    const payments = () => [...this.#payments.values()].map((line) => line.split(':'));
    const answer = () => payments().reduce((owed, [paid, amount]) => owed - (paid === invoice ? +amount : 0), 100);
    return this.onRead(answer, context, invoice);
  }
}

/** Defines a tool that pays an invoice. An amount over 1,000 needs approval. */
export const payTool = (name, effect, fields = {}) =>
  defineTool({
    name,
    description: 'Pays an invoice.',
    input: z.object({ invoice: z.string(), amount: z.number() }),
    output: z.object({ receipt: z.string() }),
    effect,
    key: ({ invoice }, { runId }) => `${findBank(runId).name}/${invoice}`,
    approval: ({ amount }) => amount > 1000,
    run: (payment, context) => findBank(context.runId).pay(effect, payment, context),
    ...fields,
  });

/** Defines a payment tool for each kind of write, named `${prefix}_${effect}`. */
export const payTools = (prefix, fields = {}) =>
  WRITE_EFFECTS.map((effect) => payTool(`${prefix}_${effect}`, effect, fields));

export const owedTool = (name, fields = {}) =>
  defineTool({
    name,
    description: 'What is owed on an invoice.',
    input: z.object({ invoice: z.string() }),
    effect: 'read',
    run: ({ invoice }, context) => findBank(context.runId).owed(invoice, context),
    ...fields,
  });

/** A read named `owed`, and a payment tool for each kind of write, named after that kind. */
export const BANK_TOOLS = [
  owedTool('owed', { callers: 'both' }),
  ...WRITE_EFFECTS.map((effect) => payTool(effect, effect)),
];

const toPythonString = (value) => `'${String(value).replaceAll("'", "\\'")}'`;

// `pay` and `owed` return the Python for one call. The default payment tool is the one whose effect is `once`.
export const pay = (invoice, amount = 10, tool = 'once') =>
  `${tool}({'invoice': ${toPythonString(invoice)}, 'amount': ${amount}})`;
export const owed = (invoice, tool = 'owed') => `${tool}({'invoice': ${toPythonString(invoice)}})`;

/** Returns the result that a script receives for a successful payment. */
export const receipt = (invoice, amount = 10) => JSON.stringify({ receipt: `${invoice}:${amount}` });

/** Returns a cell that makes the calls one after another, and prints each result on a line. */
export const inSequence = (...calls) => calls.map((call) => `print(await ${call})`).join('\n');
/** Returns a cell that makes all the calls in one pause, and prints each result on a line. */
export const inParallel = (...calls) => `import asyncio\nprint(*await asyncio.gather(${calls.join(', ')}), sep='\\n')`;

export const linesOf = (run) => run.text.trim().split('\n');

/** An `onPay` that simulates a connection that drops after the payment has taken effect. */
export async function applyThenDisconnect(apply) {
  await apply();
  throw new Error('socket hang up');
}
