import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes a script to a file that goes with the test, and gives its path. */
export function saved(script): string {
  const folder = mkdtempSync(join(tmpdir(), 'durable-ptc-pinned-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'script.py'), script);
  return join(folder, 'script.py');
}

export const cells = (...codes) => codes.map((code) => ({ code }));
