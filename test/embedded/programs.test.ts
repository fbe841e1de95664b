import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { findTemporal } from '../../src/embedded/find.js';
import { downloadTemporal } from '../../src/embedded/install.js';
import { ensurePrograms } from '../../src/embedded/programs.js';

// The installers are stand-ins, and no machine has PostgreSQL 99. Temporal is on the PATH, so nothing is fetched.
const systemPath = process.env.PATH;
let home: string;

function script(path: string, body: string) {
  writeFileSync(join(home, path), `#!/bin/sh\nPATH='${systemPath}'\ncd '${home}'\n${body}\n`, { mode: 0o755 });
}

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'durable-ptc-programs-'));
  for (const folder of ['bin', 'package']) mkdirSync(join(home, folder));
  script('bin/temporal', '');
  script('package/initdb', '');
  script('package/postgres', 'echo "postgres (PostgreSQL) 99.1"');
  vi.stubEnv('PATH', join(home, 'bin')).stubEnv('XDG_CACHE_HOME', home);
  vi.stubEnv('MAMBA_EXE', '').stubEnv('CONDA_EXE', '');
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

const stored = () => readdirSync(join(home, 'durable-ptc', 'store'));

test("two commands that install at once end with one copy, of the data's version, from conda-forge alone", async () => {
  script('bin/micromamba', 'echo "$@" > asked; mkdir "$5"; cp -R package "$5/bin"');
  const [first, second] = await Promise.all([1, 2].map(() => ensurePrograms({ postgresVersion: 99 })));
  expect(second).toEqual(first);
  expect(stored()).toHaveLength(1);
  expect(readFileSync(join(home, 'asked'), 'utf8')).toContain('--override-channels -c conda-forge postgresql=99');

  const notify = vi.fn();
  expect(await ensurePrograms({ postgresVersion: 99, notify })).toEqual(first);
  expect(notify).not.toHaveBeenCalled();
});

test('a failed installation leaves nothing, and the error has its cause and a command to run', async () => {
  script('bin/conda', 'mkdir "$5"; cp -R package "$5/bin"; echo "disk full" >&2; exit 1');
  await expect(ensurePrograms({ postgresVersion: 99 })).rejects.toMatchObject({
    name: 'EmbeddedError',
    message: expect.stringMatching(/^PostgreSQL 99.*disk full.*micromamba create .* postgresql=99$/s),
  });
  expect(stored()).toEqual([]);
});

test("the system's package manager runs only with consent", async () => {
  script('bin/brew', 'cp package/* bin');
  for (const confirm of [undefined, async () => false]) {
    await expect(ensurePrograms({ postgresVersion: 99, confirm })).rejects.toThrow('Run: brew install postgresql@99');
  }
  const { postgres } = await ensurePrograms({ postgresVersion: 99, confirm: async () => true });
  expect(postgres).toMatch(/bin\/postgres$/);
});

test("Temporal's archive is unpacked into the cache, and one that is cut short is not kept", async () => {
  vi.stubEnv('PATH', systemPath);
  const archive = execFileSync('tar', ['-czf', '-', '-C', join(home, 'bin'), 'temporal']);
  const bodies = [archive.subarray(0, 40), archive];
  const paths: unknown[] = [];
  const site = createServer((request, response) => {
    paths.push(request.url);
    response.end(bodies.shift());
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void site.close());
  await once(site, 'listening');
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;

  await expect(downloadTemporal(origin)).rejects.toThrow();
  expect(stored()).toEqual([]);
  await downloadTemporal(origin);
  expect(findTemporal()).toBe(join(home, 'durable-ptc', 'temporal', 'bin', 'temporal'));
  expect(paths[1]).toMatch(/^\/cli\/archive\/latest\?platform=(linux|darwin)&arch=(amd64|arm64)$/);
});
