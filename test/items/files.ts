import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readItems } from 'durable-ptc';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'items-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function read(content, schema?, options = {}, name = 'items.csv') {
  const file = join(scratchFolder(), name);
  writeFileSync(file, content);
  return readItems(file, schema, options);
}

/** The values of a column of cells, under a field of the given type. */
export async function readColumn(cells, type, options = {}) {
  const rows = cells.map((cell, index) => `${index},"${cell.replaceAll('"', '""')}"`);
  const items = await read(['row,value', ...rows].join('\n'), z.object({ row: z.int(), value: type }), options);
  return items.map(({ value }) => value);
}
