import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { lastLines } from './error.js';
import { cacheFolder, onPath } from './find.js';

const INSTALL_WITHIN_MS = 600_000;

export const findConda = (): string | undefined =>
  ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean) ??
  [process.env.MAMBA_EXE, process.env.CONDA_EXE].find((path) => path && existsSync(path));

/** Where a package is found once it is installed. */
export const cacheLink = (spec: string) => join(cacheFolder(), spec.replace('=', '-'));

/** Installs a conda-forge package, such as `postgresql=17`, in the user's cache. */
export function installFromConda(conda: string, spec: string): Promise<void> {
  return publish(spec, (prefix) =>
    run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec]),
  );
}

/** Installs Temporal in the user's cache from the address that Temporal's documentation gives. */
export function downloadTemporal(origin = 'https://temporal.download'): Promise<void> {
  return publish('temporal', async (prefix) => {
    const arch = process.arch === 'x64' ? 'amd64' : process.arch;
    const url = `${origin}/cli/archive/latest?platform=${process.platform}&arch=${arch}`;
    const archive = join(prefix, 'temporal.tar.gz');
    mkdirSync(join(prefix, 'bin'), { recursive: true });
    writeFileSync(archive, await download(url));
    await run('tar', ['-xzf', archive, '-C', join(prefix, 'bin'), 'temporal']);
    rmSync(archive);
  });
}

/**
 * Each installation fills a folder of its own, since a conda prefix cannot be moved, and is then linked under its name.
 * So a half-made one is never found, and of two made at once the first to finish is kept.
 */
async function publish(name: string, fill: (prefix: string) => Promise<void>): Promise<void> {
  const store = join(cacheFolder(), 'store');
  const link = cacheLink(name);
  mkdirSync(store, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(store, `${basename(link)}-`));
  try {
    const prefix = join(folder, 'prefix');
    await fill(prefix);
    // A link whose folder was deleted is in the way.
    if (!existsSync(link)) rmSync(link, { force: true });
    symlinkSync(prefix, link);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  }
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(INSTALL_WITHIN_MS) }).catch(() => {
    throw new Error(`${new URL(url).host} cannot be reached`);
  });
  if (!response.ok) throw new Error(`${new URL(url).host} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function run(program: string, args: string[]): Promise<void> {
  await promisify(execFile)(program, args, { timeout: INSTALL_WITHIN_MS, maxBuffer: Infinity }).catch((error) => {
    throw new Error(lastLines(error.stderr || error.message));
  });
}
