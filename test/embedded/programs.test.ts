import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { findTemporal } from '../../src/embedded/find-programs.js';
import { downloadTemporal } from '../../src/embedded/install.js';
import { ensurePrograms } from '../../src/embedded/programs.js';

// The installers are fake scripts, and no machine has PostgreSQL 99. A fake Temporal on the PATH prevents a download.
const systemPath = process.env.PATH;
let home: string;

function writeScript(path: string, body: string) {
  writeFileSync(join(home, path), `#!/bin/sh\nPATH='${systemPath}'\ncd '${home}'\n${body}\n`, { mode: 0o755 });
}

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'durable-ptc-programs-'));
  for (const folder of ['bin', 'package']) mkdirSync(join(home, folder));
  writeScript('bin/temporal', '');
  writeScript('package/initdb', '');
  writeScript('package/postgres', 'echo "postgres (PostgreSQL) 99.1"');
  vi.stubEnv('PATH', join(home, 'bin')).stubEnv('XDG_CACHE_HOME', home);
  vi.stubEnv('MAMBA_EXE', '').stubEnv('CONDA_EXE', '');
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

const listInstallations = () => readdirSync(join(home, 'durable-ptc', 'store'));

test("concurrent installations leave one copy of the data's PostgreSQL version, from conda-forge only", async () => {
  writeScript('bin/micromamba', 'echo "$@" > arguments; mkdir "$5"; cp -R package "$5/bin"');
  const [first, second] = await Promise.all([1, 2].map(() => ensurePrograms({ postgresVersion: 99 })));
  expect(second).toEqual(first);
  expect(listInstallations()).toHaveLength(1);
  expect(readFileSync(join(home, 'arguments'), 'utf8')).toContain('--override-channels -c conda-forge postgresql=99');

  const notify = vi.fn();
  expect(await ensurePrograms({ postgresVersion: 99, notify })).toEqual(first);
  expect(notify).not.toHaveBeenCalled();
});

test('a failed installation leaves nothing behind, and the error names the cause and a command to run', async () => {
  writeScript('bin/conda', 'mkdir "$5"; cp -R package "$5/bin"; echo "disk full" >&2; exit 1');
  await expect(ensurePrograms({ postgresVersion: 99 })).rejects.toMatchObject({
    name: 'EmbeddedError',
    message: expect.stringMatching(/^PostgreSQL 99.*disk full.*micromamba create .* postgresql=99$/s),
  });
  expect(listInstallations()).toEqual([]);
});

test("the system's package manager runs only with consent", async () => {
  writeScript('bin/brew', 'cp package/* bin');
  for (const confirm of [undefined, async () => false]) {
    await expect(ensurePrograms({ postgresVersion: 99, confirm })).rejects.toThrow('Run: brew install postgresql@99');
  }
  const { postgres } = await ensurePrograms({ postgresVersion: 99, confirm: async () => true });
  expect(postgres).toMatch(/bin\/postgres$/);
});

test("Temporal's pinned release is unpacked into the cache, and a damaged archive is rejected", async () => {
  vi.stubEnv('PATH', systemPath);
  const archive = execFileSync('tar', ['-czf', '-', '-C', join(home, 'bin'), 'temporal']);
  const truncated = archive.subarray(0, 40);
  const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
  const bodies = [truncated, truncated, archive, archive];
  const paths: unknown[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end(bodies.shift());
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  await expect(downloadTemporal(origin, sha256(archive))).rejects.toThrow('has the wrong SHA-256');
  // With a checksum that matches the truncated archive, it is tar that fails.
  await expect(downloadTemporal(origin, sha256(truncated))).rejects.toThrow(/tar|gzip/);
  // By default, only the real release is accepted.
  await expect(downloadTemporal(origin)).rejects.toThrow('has the wrong SHA-256');
  expect(listInstallations()).toEqual([]);
  await downloadTemporal(origin, sha256(archive));
  expect(findTemporal()).toBe(join(home, 'durable-ptc', 'temporal', 'bin', 'temporal'));
  expect(paths.at(-1)).toMatch(
    /^\/temporalio\/cli\/releases\/download\/v1\.7\.0\/temporal_cli_1\.7\.0_(linux|darwin)_(amd64|arm64)\.tar\.gz$/,
  );
});
