// This preload replaces a worker's effect ledger with one that records nothing, to show that the suite then fails.

import { register } from 'node:module';

const ledgerUrl = new URL('../../dist/journal/ledger.js', import.meta.url).href;

const stubSource = `
  export * from '${ledgerUrl}?real';
  export const readLedgerEntry = async () => undefined;
  export const claimEffect = async () => 1;
  export const completeEffect = async () => true;`;

const hooks = `
  export const load = (url, context, next) => url === ${JSON.stringify(ledgerUrl)}
    ? { format: 'module', source: ${JSON.stringify(stubSource)}, shortCircuit: true }
    : next(url, context);`;

register(`data:text/javascript,${encodeURIComponent(hooks)}`);
