import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes a script to a temporary file that is deleted when the test ends, and returns its path. */
export function saveScript(script): string {
  const folder = mkdtempSync(join(tmpdir(), 'durable-ptc-pinned-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'script.py'), script);
  return join(folder, 'script.py');
}

/** Returns the turns of a scripted model that runs each piece of code as one cell. */
export const cellTurns = (...codes) => codes.map((code) => ({ code }));
