import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test("types flow from the schemas to `run`, `prompt` and the client's result", () => {
  const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node';
  const tsc = spawnSync('node_modules/.bin/tsc', [...flags.split(' '), 'test/definitions/types.ts'], {
    encoding: 'utf8',
  });
  expect(tsc).toMatchObject({ stdout: '', status: 0 });
});
