// Loaded into a worker before its own code, this swaps the effect ledger for one that remembers nothing.

import { register } from 'node:module';

const ledger = new URL('../dist/journal/ledger.js', import.meta.url).href;

const forgetful = `
  export * from '${ledger}?real';
  export const readLedgerEntry = async () => undefined;
  export const claimEffect = async () => 1;
  export const completeEffect = async () => true;`;

const hooks = `
  export const load = (url, context, next) => url === ${JSON.stringify(ledger)}
    ? { format: 'module', source: ${JSON.stringify(forgetful)}, shortCircuit: true }
    : next(url, context);`;

register(`data:text/javascript,${encodeURIComponent(hooks)}`);
