// Compiles src/ to dist/, copies the files that are not TypeScript, and bundles the workflows.
import { execSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync, writeFileSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
execSync('tsc', { stdio: 'inherit' });
cpSync('src', 'dist', { recursive: true, filter: (path) => !/\.tsx?$|__pycache__/.test(path) });
chmodSync('dist/cli/main.js', 0o755);

const { getPrebuiltPath, loadWorkflowCode } = await import('../dist/worker/bundle.js');
writeFileSync(getPrebuiltPath(), await loadWorkflowCode());
