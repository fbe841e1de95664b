import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const INDEX = 'docs/README.md';
const MANUAL = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));
const PAGES = ['README.md', 'examples/README.md', ...MANUAL].map((path) => ({
  path,
  text: readFileSync(path, 'utf8'),
}));

const withoutCodeBlocks = (text: string) => text.replace(/^```.*?^```/gms, '');

const LINKS = PAGES.flatMap(({ path, text }) =>
  [...withoutCodeBlocks(text).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    from: path,
    to: file ? join(dirname(path), file) : path,
    anchor,
  })),
);

const linkedFrom = (page: string) => LINKS.filter(({ from }) => from === page).map(({ to }) => to);

/** The anchors that GitHub generates for a page's headings. */
function anchorsOf(path: string): string[] {
  return [...withoutCodeBlocks(readFileSync(path, 'utf8')).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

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

test('every link in the docs leads to a file', () => {
  expect(LINKS.filter(({ to }) => !existsSync(to))).toEqual([]);
});

test('every anchor in a link leads to a heading', () => {
  const anchored = LINKS.filter(({ to, anchor }) => anchor !== undefined && existsSync(to));
  expect(anchored.length).toBeGreaterThan(10);
  expect(anchored.filter(({ to, anchor }) => !anchorsOf(to).includes(anchor))).toEqual([]);
});

test('the README links to the index and the examples, and the index lists every page', () => {
  expect(linkedFrom('README.md')).toEqual(expect.arrayContaining([INDEX, 'examples/README.md']));
  const listed = [INDEX, ...linkedFrom(INDEX)];
  expect(MANUAL.filter((path) => !listed.includes(path))).toEqual([]);
});
