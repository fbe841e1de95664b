// npm run example -- NAME [--live] [--local] [any option of `durable-ptc run`]

import { existsSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const resolvePath = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const configPath = (name: string) => resolvePath(`${name}/durable-ptc.config.ts`);
const names = readdirSync(resolvePath('.')).filter((name) => existsSync(configPath(name)));

const args = process.argv.slice(2);
const [name = '', ...options] = args.filter((arg) => arg !== '--live' && arg !== '--local');
if (!names.includes(name)) {
  console.error(`Usage: npm run example -- NAME [--live] [--local]\nThe examples are: ${names.join(', ')}.`);
  process.exit(2);
}
if (args.includes('--live')) process.env.EXAMPLE_LIVE = '1';
if (args.includes('--local')) process.env.EXAMPLE_LOCAL = '1';

// An example that does more than start one run has its own main.ts.
if (existsSync(resolvePath(`${name}/main.ts`))) await import(resolvePath(`${name}/main.ts`));
else {
  process.argv.splice(2, args.length, 'run', name, '--config', configPath(name), ...options);
  await import(resolvePath('../dist/cli/main.js'));
}
