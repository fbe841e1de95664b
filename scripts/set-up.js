// Installs and builds where needed, so that `npm start` and `npm test` work on a fresh clone with no other step.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const listFiles = (folder) =>
  (modifiedAt(folder) ? readdirSync(folder, { recursive: true }) : []).map((name) => join(folder, name));
// Install and build output goes to stderr, because the command that runs next may print JSON on stdout.
const run = (command) => execSync(command, { stdio: ['inherit', 2, 2] });

const INSTALL_MARKER = 'node_modules/.package-lock.json';
if (!modifiedAt(INSTALL_MARKER)) run('npm ci --include=dev');

// A build writes the workflow bundle last, so the bundle's time is the time of the last complete build.
const bundles = listFiles('dist').filter((path) => path.includes('workflow-bundle'));
const builtAt = Math.max(...bundles.map(modifiedAt));
const sources = ['src', ...listFiles('src'), 'tsconfig.json', 'scripts/build.js', INSTALL_MARKER];
if (sources.some((path) => modifiedAt(path) > builtAt)) run('npm run --silent build');
