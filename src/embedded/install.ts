import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { getLastLines } from './error.js';
import { findOnPath, getCacheFolder } from './find-programs.js';

const INSTALL_TIMEOUT_MS = 600_000;
const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

// To upgrade, change the version and copy the four checksums from the checksums.txt of that release.
const TEMPORAL_VERSION = '1.7.0';
const TEMPORAL_SHA256: Record<string, string> = {
  darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
  darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
  linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
  linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
};

export const findConda = (): string | undefined =>
  ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean) ??
  [process.env.MAMBA_EXE, process.env.CONDA_EXE].find((path) => path && existsSync(path));

/** Returns the path at which a package is found once it is installed. */
export const getCachePath = (spec: string) => join(getCacheFolder(), spec.replace('=', '-'));

/** Installs a conda-forge package, such as `postgresql=17`, in the user's cache. */
export function installFromConda(conda: string, spec: string): Promise<void> {
  return installInCache(spec, (prefix) =>
    run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec]),
  );
}

/** Downloads the pinned release of Temporal's CLI, verifies its checksum, and installs it in the user's cache. */
export function downloadTemporal(origin = 'https://github.com', sha256 = TEMPORAL_SHA256[PLATFORM]): Promise<void> {
  return installInCache('temporal', async (prefix) => {
    if (!sha256) throw new Error(`there is no build for ${PLATFORM}`);
    const name = `temporal_cli_${TEMPORAL_VERSION}_${PLATFORM}.tar.gz`;
    const bytes = await download(`${origin}/temporalio/cli/releases/download/v${TEMPORAL_VERSION}/${name}`);
    if (createHash('sha256').update(bytes).digest('hex') !== sha256) throw new Error(`${name} has the wrong SHA-256`);
    const archive = join(prefix, name);
    mkdirSync(join(prefix, 'bin'), { recursive: true });
    writeFileSync(archive, bytes);
    await run('tar', ['-xzf', archive, '-C', join(prefix, 'bin'), 'temporal']);
    rmSync(archive);
  });
}

/**
 * Installs into a new folder and then symlinks it into the cache, because a conda prefix cannot be moved.
 * An unfinished installation is therefore never found, and if two run at once, the first to finish is kept.
 */
async function installInCache(spec: string, install: (prefix: string) => Promise<void>): Promise<void> {
  const store = join(getCacheFolder(), 'store');
  const link = getCachePath(spec);
  mkdirSync(store, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(store, `${basename(link)}-`));
  try {
    const prefix = join(folder, 'prefix');
    await install(prefix);
    // existsSync is false for a symlink whose target was deleted, but that symlink would still block the new one.
    if (!existsSync(link)) rmSync(link, { force: true });
    symlinkSync(prefix, link);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  }
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(INSTALL_TIMEOUT_MS) }).catch(() => {
    throw new Error(`${new URL(url).host} cannot be reached`);
  });
  if (!response.ok) throw new Error(`${new URL(url).host} returned HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function run(program: string, args: string[]): Promise<void> {
  await promisify(execFile)(program, args, { timeout: INSTALL_TIMEOUT_MS, maxBuffer: Infinity }).catch((error) => {
    throw new Error(getLastLines(error.stderr || error.message));
  });
}
