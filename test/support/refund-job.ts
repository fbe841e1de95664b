import { defineTool, ToolError } from 'durable-ptc';
import { z } from 'zod';
import { jobWith } from './harness.js';

export const SECRET = 'password=hunter2';

/** Defines a job with a read and a write, whose prompt is the Python in its input. `paid` lists the refunded invoices. */
export function createRefundJob(fields = {}) {
  const paid: string[] = [];
  const lookUp = defineTool({
    name: 'look_up',
    description: 'One invoice.',
    input: z.object({ invoice: z.string() }),
    effect: 'read',
    callers: 'both',
    attempts: 2,
    run({ invoice }, { attempt }) {
      if (invoice === 'broken' || (invoice === 'flaky' && attempt === 1)) throw new Error(`ERP is down: ${SECRET}`);
      if (invoice === 'unknown') throw new ToolError('There is no such invoice.');
      return { invoice, amount: 120.5 };
    },
  });
  const refund = defineTool({
    name: 'refund',
    description: 'Refunds an invoice.',
    input: z.object({ invoice: z.string(), amount: z.number() }),
    effect: 'once',
    key: ({ invoice }) => invoice,
    approval: ({ amount }) => amount > 1000,
    run({ invoice }) {
      paid.push(invoice);
      if (invoice.startsWith('cut-off')) throw new Error(`The line dropped: ${SECRET}`);
      return { receipt: `receipt-${invoice}` };
    },
  });
  const job = jobWith({
    input: z.object({ code: z.string() }),
    prompt: ({ code }) => code,
    tools: [lookUp, refund],
    ...fields,
  });
  return { job, paid };
}

/** Runs the prompt as a cell. It reads only the first block, because instructions to Claude may follow the prompt. */
export const model = ({ messages }) => [{ code: messages[0].content[0].text }];

export const anyOutput = z.looseObject({});

/** Returns Python that submits this value as the run's output. */
export const submit = (output) =>
  `import json\nawait submit_result(json.loads(${JSON.stringify(JSON.stringify(output))}))`;

export const refund = (invoice, amount = 1) => `print(await refund(${JSON.stringify({ invoice, amount })}))`;
