import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { messageOf, UsageError } from '../base/errors.js';

const require = createRequire(import.meta.url);
const OURS = fileURLToPath(new URL('../workflows/index.js', import.meta.url));

/** A bundle holds Temporal's workflow runtime, which must be of the worker's own version. */
export function prebuiltPath(): string {
  const { version } = require('@temporalio/worker/package.json');
  return fileURLToPath(new URL(`../workflow-bundle-${version}.js`, import.meta.url));
}

/** Our workflows and the user's as one bundle. Ours alone ship prebuilt, which saves a second at every start. */
export async function workflowCode(workflowsPath?: string): Promise<string> {
  if (workflowsPath === undefined) return existsSync(prebuiltPath()) ? readFile(prebuiltPath(), 'utf8') : bundle(OURS);
  const joined = await joinWorkflows([workflowsPath]);
  try {
    return await bundle(joined.path);
  } catch (error) {
    const hint = 'A workflow may import only the type of a config: `import type config from …`.';
    throw new UsageError(`The workflows in ${workflowsPath} cannot be bundled. ${hint} ${messageOf(error)}`);
  } finally {
    await joined.remove();
  }
}

/** A temporary module that exports our workflows and all that the user's modules do, a default included. */
export async function joinWorkflows(paths: (string | undefined)[]): Promise<{ path: string; remove(): Promise<void> }> {
  const theirs = paths.filter((path) => path !== undefined).map((path) => resolve(path));
  const missing = theirs.find((path) => !existsSync(path));
  if (missing) throw new UsageError(`The workflowsPath ${missing} does not exist.`);

  const folder = await mkdtemp(join(tmpdir(), 'durable-ptc-'));
  // Temporal's bundler looks for its own runtime from the module's folder.
  const packages = join(require.resolve('@temporalio/workflow/package.json'), '../../..');
  await symlink(packages, join(folder, 'node_modules'), 'junction');
  const path = join(folder, 'workflows.cjs');
  const spreads = [...theirs, OURS].map((each) => `...require(${JSON.stringify(each)})`);
  await writeFile(path, `module.exports = { ${spreads.join(', ')} };`);
  return { path, remove: () => rm(folder, { recursive: true, force: true }) };
}

async function bundle(workflowsPath: string): Promise<string> {
  return (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') })).code;
}
