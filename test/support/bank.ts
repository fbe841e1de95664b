import { defineTool } from 'durable-ptc';
import { z } from 'zod';

export const WRITES = ['once', 'idempotent', 'transactional'] as const;
export const PAYMENTS_TABLE = 'create table payments (bank text, line text)';

const banks = new Map<string, Bank>();

/** A run's id begins with the name of its bank, so tests that share a worker share nothing else. */
const bankOf = (runId: string) => banks.get(runId.split('.')[0]);

/** The receiving end, where effects are counted. A test sets `onPay` and `onRead` to make it misbehave. */
export class Bank {
  /** The context of every attempt at a payment that arrived. */
  readonly requests: any[] = [];
  /** The invoice of every read that arrived. */
  readonly reads: string[] = [];
  onPay = (take, _context, _payment): unknown => take();
  onRead = (answer, _context, _invoice): unknown => answer();
  readonly #taken = new Map<unknown, string>();

  constructor(
    readonly name: string,
    private readonly sql: (text: string, values: unknown[]) => Promise<any[]>,
  ) {
    banks.set(name, this);
  }

  /** Each payment that took effect, as `invoice:amount`. */
  async paid(): Promise<string[]> {
    const rows = await this.sql('select line from payments where bank = $1', [this.name]);
    return [...this.#taken.values(), ...rows.map(({ line }) => line)].sort();
  }

  pay(effect, payment, context) {
    this.requests.push(context);
    const line = `${payment.invoice}:${payment.amount}`;
    const take = async () => {
      if (effect === 'transactional') await context.db.query('insert into payments values ($1, $2)', [this.name, line]);
      else this.#taken.set(effect === 'idempotent' ? context.idempotencyKey : Symbol(), line);
      return { receipt: line };
    };
    return this.onPay(take, context, payment);
  }

  /** 100, less what `once` and `idempotent` payments have paid of the invoice. */
  owed(invoice: string, context) {
    this.reads.push(invoice);
    const payments = () => [...this.#taken.values()].map((line) => line.split(':'));
    const answer = () => payments().reduce((owed, [paid, amount]) => owed - (paid === invoice ? +amount : 0), 100);
    return this.onRead(answer, context, invoice);
  }
}

/** A payment of over 1,000 needs approval. */
export const payTool = (name, effect, fields = {}) =>
  defineTool({
    name,
    description: 'Pays an invoice.',
    input: z.object({ invoice: z.string(), amount: z.number() }),
    output: z.object({ receipt: z.string() }),
    effect,
    key: ({ invoice }, { runId }) => `${bankOf(runId).name}/${invoice}`,
    approval: ({ amount }) => amount > 1000,
    run: (payment, context) => bankOf(context.runId).pay(effect, payment, context),
    ...fields,
  });

export const owedTool = (name, fields = {}) =>
  defineTool({
    name,
    description: 'What is owed on an invoice.',
    input: z.object({ invoice: z.string() }),
    effect: 'read',
    run: ({ invoice }, context) => bankOf(context.runId).owed(invoice, context),
    ...fields,
  });

/** Python for one call, and what a script is told of a payment that was made. */
export const pay = (invoice, amount = 10, tool = 'once') => `${tool}({'invoice': '${invoice}', 'amount': ${amount}})`;
export const owed = (invoice, tool = 'owed') => `${tool}({'invoice': '${invoice}'})`;
export const receipt = (invoice, amount = 10) => JSON.stringify({ receipt: `${invoice}:${amount}` });

/** A cell that makes the calls one after another, or all in one pause, and prints a line for each. */
export const inTurn = (...calls) => calls.map((call) => `print(await ${call})`).join('\n');
export const atOnce = (...calls) => `import asyncio\nprint(*await asyncio.gather(${calls.join(', ')}), sep='\\n')`;
export const linesOf = (run) => run.text.trim().split('\n');

/** A connection that drops after the bank has taken the payment. */
export async function takeAndDrop(take) {
  await take();
  throw new Error('socket hang up');
}

/** Holds a tool until the test lets it go. */
export function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
