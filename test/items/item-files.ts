import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readItems } from 'durable-ptc';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

export function createTempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'items-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Writes the content to a temporary file, and reads the items from that file. */
export function readContent(content, schema?, options = {}, name = 'items.csv') {
  const file = join(createTempFolder(), name);
  writeFileSync(file, content);
  return readItems(file, schema, options);
}

/** Reads the cells as one CSV column, and returns their values for a field of the given type. */
export async function readColumn(cells, type, options = {}) {
  const rows = cells.map((cell, index) => `${index},"${cell.replaceAll('"', '""')}"`);
  const items = await readContent(['row,value', ...rows].join('\n'), z.object({ row: z.int(), value: type }), options);
  return items.map(({ value }) => value);
}
