import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { messageOf, UsageError } from '../base/errors.js';

const require = createRequire(import.meta.url);
const BUILT_IN_WORKFLOWS = fileURLToPath(new URL('../workflows/index.js', import.meta.url));

/** The name includes the SDK's version, because a bundle contains a workflow runtime that must match the worker. */
export function getPrebuiltPath(): string {
  const { version } = require('@temporalio/worker/package.json');
  return fileURLToPath(new URL(`../workflow-bundle-${version}.js`, import.meta.url));
}

/** Bundles the built-in workflows with the user's. If the user has none, a prebuilt bundle saves a second. */
export async function loadWorkflowCode(workflowsPath?: string): Promise<string> {
  if (workflowsPath === undefined) {
    return existsSync(getPrebuiltPath()) ? readFile(getPrebuiltPath(), 'utf8') : bundle(BUILT_IN_WORKFLOWS);
  }
  const entry = await createWorkflowsEntry([workflowsPath]);
  try {
    return await bundle(entry.path);
  } catch (error) {
    const hint = 'A workflow may import only the type of a config: `import type config from …`.';
    throw new UsageError(`The workflows in ${workflowsPath} cannot be bundled. ${hint} ${messageOf(error)}`);
  } finally {
    await entry.remove();
  }
}

/** Writes a temporary module that re-exports the built-in workflows and all the exports of the user's modules. */
export async function createWorkflowsEntry(paths: (string | undefined)[]) {
  const userPaths = paths.filter((path) => path !== undefined).map((path) => resolve(path));
  const missing = userPaths.find((path) => !existsSync(path));
  if (missing) throw new UsageError(`The workflowsPath ${missing} does not exist.`);

  const folder = await mkdtemp(join(tmpdir(), 'durable-ptc-'));
  // Temporal's bundler resolves its own runtime from the entry module's folder.
  const nodeModules = join(require.resolve('@temporalio/workflow/package.json'), '../../..');
  await symlink(nodeModules, join(folder, 'node_modules'), 'junction');
  const path = join(folder, 'workflows.cjs');
  const spreads = [...userPaths, BUILT_IN_WORKFLOWS].map((file) => `...require(${JSON.stringify(file)})`);
  await writeFile(path, `module.exports = { ${spreads.join(', ')} };`);
  return { path, remove: () => rm(folder, { recursive: true, force: true }) };
}

async function bundle(workflowsPath: string): Promise<string> {
  return (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') })).code;
}
