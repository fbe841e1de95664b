import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { UsageError } from '../definitions/errors.js';

const OURS = fileURLToPath(new URL('../workflows/index.js', import.meta.url));

/** A bundle holds Temporal's workflow runtime, which must be of the worker's own version. */
export function prebuiltPath(): string {
  const { version } = createRequire(import.meta.url)('@temporalio/worker/package.json');
  return fileURLToPath(new URL(`../workflow-bundle-${version}.js`, import.meta.url));
}

/** Our workflows and the user's as one bundle. Ours alone ship prebuilt, which saves a second at every start. */
export async function workflowCode(workflowsPath?: string): Promise<string> {
  if (workflowsPath === undefined) return existsSync(prebuiltPath()) ? readFile(prebuiltPath(), 'utf8') : bundle(OURS);
  if (!existsSync(workflowsPath))
    throw new UsageError(`The config's workflowsPath, ${resolve(workflowsPath)}, does not exist.`);

  const folder = await mkdtemp(join(tmpdir(), 'durable-ptc-'));
  try {
    const entry = join(folder, 'workflows.js');
    await writeFile(
      entry,
      [OURS, resolve(workflowsPath)].map((path) => `export * from ${JSON.stringify(path)};`).join('\n'),
    );
    return await bundle(entry);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function bundle(workflowsPath: string): Promise<string> {
  return (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') })).code;
}
