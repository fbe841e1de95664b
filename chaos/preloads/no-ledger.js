// This preload replaces a worker's effect ledger with one that records nothing, to show that the suite then fails.

import { register } from 'node:module';

const STUBS = {
  'effect-search': 'export const searchEffects = async () => [];',
  ledger: `
  export const claimEffect = async () => 1;
  export const completeEffect = async () => true;`,
};

const sources = Object.fromEntries(
  Object.entries(STUBS).map(([name, stubs]) => {
    const url = new URL(`../../dist/journal/${name}.js`, import.meta.url).href;
    return [url, `export * from '${url}?real'; ${stubs}`];
  }),
);

const hooks = `
  const sources = ${JSON.stringify(sources)};
  export const load = (url, context, next) =>
    url in sources ? { format: 'module', source: sources[url], shortCircuit: true } : next(url, context);`;

register(`data:text/javascript,${encodeURIComponent(hooks)}`);
