// npm run example -- NAME [--live] [--local] [any option of `durable-ptc run`]

import { existsSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const configOf = (name: string) => here(`${name}/durable-ptc.config.ts`);
const names = readdirSync(here('.')).filter((name) => existsSync(configOf(name)));

const args = process.argv.slice(2);
const [name = '', ...options] = args.filter((arg) => arg !== '--live' && arg !== '--local');
if (!names.includes(name)) {
  console.error(`Usage: npm run example -- NAME [--live] [--local]\nThe examples are: ${names.join(', ')}.`);
  process.exit(2);
}
if (args.includes('--live')) process.env.EXAMPLE_LIVE = '1';
if (args.includes('--local')) process.env.EXAMPLE_LOCAL = '1';

// An example that is more than one run has a program of its own.
if (existsSync(here(`${name}/main.ts`))) await import(here(`${name}/main.ts`));
else {
  process.argv.splice(2, args.length, 'run', name, '--config', configOf(name), ...options);
  await import(here('../dist/cli/main.js'));
}
