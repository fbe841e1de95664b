import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const PAGES = ['README.md', 'examples/README.md', ...readdirSync('docs').map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(path, 'utf8') }));

test("the docs' TypeScript samples compile against the built package", () => {
  // Inside the package, so that the samples can import it by name.
  const folder = mkdtempSync('test/docs/samples-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const { path, text } of PAGES) {
    for (const [index, [, code]] of [...text.matchAll(/^```ts\n(.*?)^```/gms)].entries()) {
      writeFileSync(join(folder, `${path.replaceAll('/', '-')}.${index + 1}.ts`), `${code}\nexport {};`);
    }
  }
  expect(readdirSync(folder).length).toBeGreaterThan(10);
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: 'nodenext', types: ['node'] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));

  const { stdout, status } = spawnSync('npx', ['tsc', '--project', folder], { encoding: 'utf8' });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});

test('every link in the docs leads to a file, and the README lists every page', () => {
  const links = PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:|#)([^)#]+)[^)]*\)/g)].map(([, to]) => ({ path, to: join(dirname(path), to) })),
  );
  expect(links.filter(({ to }) => !existsSync(to))).toEqual([]);
  const listed = links.filter(({ path }) => path === 'README.md').map(({ to }) => to);
  expect(PAGES.map(({ path }) => path).filter((path) => ![...listed, 'README.md'].includes(path))).toEqual([]);
});
