// The payments audit, with a witness: each run of get_payments is noted in a file, where a crash cannot lose it.

import { appendFileSync } from 'node:fs';
import { defineConfig, type Tool, type TransactionContext } from 'durable-ptc';
import { getPayments, job, listSuppliers } from '../payments-audit/durable-ptc.config.js';

const { WITNESS_FILE = '', CRASH_AT_CALL } = process.env;
let calls = 0;

const witnessed = {
  ...getPayments,
  run(input: { supplier: string }, context: TransactionContext) {
    appendFileSync(WITNESS_FILE, `${JSON.stringify(input.supplier)}\n`);
    if (++calls === Number(CRASH_AT_CALL)) process.kill(process.pid, 'SIGKILL');
    return getPayments.run?.(input, context);
  },
} as Tool;

export default defineConfig({ jobs: [{ ...job, tools: [listSuppliers, witnessed] }] });
