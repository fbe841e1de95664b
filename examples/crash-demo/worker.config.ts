// The demo's worker logs each get_payments call to a file, which survives a crash, and kills itself at a given call.

import { appendFileSync } from 'node:fs';
import { defineConfig, type Tool, type TransactionContext } from 'durable-ptc';
import { getPayments, job, listSuppliers } from '../payments-audit/durable-ptc.config.js';

const { CALL_LOG = '', CRASH_AT_CALL } = process.env;
let calls = 0;

const loggedGetPayments = {
  ...getPayments,
  run(input: { supplier: string }, context: TransactionContext) {
    appendFileSync(CALL_LOG, `${JSON.stringify(input.supplier)}\n`);
    if (++calls === Number(CRASH_AT_CALL)) process.kill(process.pid, 'SIGKILL');
    return getPayments.run?.(input, context);
  },
} as Tool;

export default defineConfig({ jobs: [{ ...job, tools: [listSuppliers, loggedGetPayments] }] });
