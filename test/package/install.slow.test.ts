// Tests the package as a user gets it, on the Node that is first on the PATH. It needs access to the npm registry.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLEAN_ENV, startProcess } from '../support/child-process.js';
import { REPOSITORY_ROOT } from '../support/cli.js';

/** .ci/run sets this variable, so that the test fails if the commands ran on another Node than it intended. */
const EXPECTED_NODE_MAJOR = process.env.DURABLE_PTC_TEST_NODE_MAJOR ?? process.versions.node.split('.')[0];

/** Node loads this before any script. It logs the version of each process that runs the durable-ptc command. */
const LOG_NODE_VERSION = `if (process.argv[1]?.endsWith('/.bin/durable-ptc') && require('node:worker_threads').isMainThread) {
  require('node:fs').appendFileSync(__dirname + '/node-versions.log', process.versions.node + '\\n');
}`;

test('the packed package installs in an empty project, and runs its first job', { timeout: 600_000 }, async () => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'durable-ptc-package-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  writeFileSync(join(folder, 'log-node-version.cjs'), LOG_NODE_VERSION);
  const env = {
    ...CLEAN_ENV,
    ANTHROPIC_CONFIG_DIR: folder,
    NODE_OPTIONS: `--require "${join(folder, 'log-node-version.cjs')}"`,
    // If the installed package lacks its command, npx must fail, and not download another package of that name.
    npm_config_yes: 'false',
  };
  async function run(command: string[], cwd = project) {
    const child = startProcess(command, { cwd, env });
    onTestFinished(() => child.kill('SIGKILL'));
    const result = await child.exited;
    expect(result.code, `${command.join(' ')}\n${result.stderr}`).toBe(0);
    return result;
  }

  // Without --ignore-scripts, `prepare` would rebuild dist/ while other tests are using it.
  const packed = await run(
    ['npm', 'pack', '--ignore-scripts', '--json', '--pack-destination', folder],
    REPOSITORY_ROOT,
  );
  await run(['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', join(folder, packed.json[0].filename)]);
  await run(['npx', 'durable-ptc', 'init']);
  const { json, stderr } = await run(['npx', 'durable-ptc', 'run', 'budget-check', '--json']);

  expect(stderr).toMatch(/embedded PostgreSQL and Temporal/);
  expect(json).toMatchObject({
    status: 'completed',
    output: {
      overBudget: [
        { name: 'employee-2', by: 650 },
        { name: 'employee-4', by: 450 },
      ],
    },
  });
  const versions = readFileSync(join(folder, 'node-versions.log'), 'utf8').trim().split('\n');
  expect(versions.map((version) => version.split('.')[0])).toEqual([EXPECTED_NODE_MAJOR, EXPECTED_NODE_MAJOR]);
});
