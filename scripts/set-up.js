// Lets `npm start` and `npm test` work alone on a fresh clone: installs and builds, if that has not been done.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const inside = (folder) =>
  (changedAt(folder) ? readdirSync(folder, { recursive: true }) : []).map((name) => join(folder, name));
// Their output goes to stderr, since stdout may be a command's JSON.
const run = (command) => execSync(command, { stdio: ['inherit', 2, 2] });

const INSTALLED = 'node_modules/.package-lock.json';
if (!changedAt(INSTALLED)) run('npm ci --include=dev');

// The bundle is the last thing that a build writes.
const builtAt = Math.max(
  ...inside('dist')
    .filter((path) => path.includes('workflow-bundle'))
    .map(changedAt),
);
const sources = ['src', ...inside('src'), 'tsconfig.json', 'scripts/build.js', INSTALLED];
if (sources.some((path) => changedAt(path) > builtAt)) run('npm run --silent build');
