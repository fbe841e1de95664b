import { defineConfig, defineTool } from 'durable-ptc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { contractOf } from '../../src/definitions/job-tools.js';
import { createRunRequest } from '../../src/engine/run-request.js';
import { headerOf, readHeader } from '../../src/pinning/header.js';
import { inspectScript } from '../../src/pinning/inspect.js';
import { submitsConstant } from '../../src/pinning/syntax.js';
import { jobWith } from '../support/harness.js';
import { saved } from './scripts.js';

const toolWith = (fields = {}) =>
  defineTool({ name: 'rows', description: 'Rows.', input: z.object({}), effect: 'read', run: () => [], ...fields });

const FIRST = { month: '2015-03', supplier: "O'Brien", over: 500 };
const AS_OF = '2026-04-01T02:00:00.000Z';
const origin = { job: 'job', run: 'first', as_of: AS_OF, input: FIRST, tools: { rows: contractOf(toolWith()) } };
const HEADER = `${headerOf(origin)}given = job_input\n`;

/** Why the run is refused, or `accepted`. */
function verdict(script, { input = {}, asOf = AS_OF, tools = [toolWith()], prompt = 'Audit.' } = {}) {
  const config = defineConfig({ jobs: [jobWith({ tools, prompt, pinned: saved(script) })] });
  return createRunRequest(config, 'job', { ...FIRST, ...input }, { id: 'next', asOf: new Date(asOf) }).then(
    () => 'accepted',
    ({ name, message }) => `${name}: ${message}`,
  );
}

test.for([
  ["month = '2015-03'", { month: '2015-04' }],
  ["start = '2015-03-01'", { month: '2015-04' }],
  ['start = datetime.date(2015, 3, 1)', { month: '2015-04' }],
  ['sql = f"""select {given}\nwhere month = \'2015-03\'"""', { month: '2015-04' }],
  ["print(f\"{given.get('x', '2015-03')}\")", { month: '2015-04' }],
  [String.raw`name = 'O\'BRIEN'`, { supplier: 'Acme' }],
  [`sql = "where supplier = 'O''Brien'"`, { supplier: 'Acme' }],
  ['big = amount > 500.0', { over: 900 }],
  ["sql = 'amount>500'", { over: 900 }],
])('%s is refused for %j, and for no input that keeps that value', async ([code, input]) => {
  const field = Object.keys(input)[0];
  expect(await verdict(HEADER + code, { input })).toMatch(new RegExp(`^UsageError.*Line 9 .*job_input\\["${field}"]`));
  expect(await verdict(HEADER + code, { input: { more: 1 }, asOf: '2027-01-01' })).toBe('accepted');
  expect(await verdict(`${HEADER}${code}  # pinned: constant`, { input })).toBe('accepted');
});

test('a script that spells out a list is refused once the list has grown', async () => {
  const header = headerOf({ ...origin, input: { ...FIRST, shops: ['Leeds'] } });
  const script = `${header}month = job_input['month']\nshops = ['Leeds']`;
  expect(await verdict(script, { input: { shops: ['Leeds'], month: '2015-04' } })).toBe('accepted');
  expect(await verdict(script, { input: { shops: ['Leeds', 'York'] } })).toMatch('another input. Line 9');
});

test.for(['# For 2015-03.', '"""For 2015-03."""', "size = 5000, '15001'", "law = '2010-04-06'", 'today = as_of[:10]'])(
  '%s ties a script to nothing',
  async (code) => {
    const input = { month: '2015-04', supplier: 'Acme', over: 900 };
    expect(await verdict(HEADER + code, { input, asOf: '2027-01-01' })).toBe('accepted');
  },
);

test.for([
  ["today = '2026-04-01T02:00:00Z'", '2026-04-01T23:00:00Z', '2026-04-02'],
  ["yesterday = '2026-03-31'", '2026-04-01T23:00:00Z', '2026-04-02'],
  ['today = date(year=2026, month=4, day=1)', '2026-04-01T23:00:00Z', '2026-03-31'],
  ["last_month = '2026-03'", '2026-04-30', '2026-05-01'],
])('%s is good on %s, and refused on %s', async ([code, same, other]) => {
  expect(await verdict(HEADER + code, { asOf: same })).toBe('accepted');
  expect(await verdict(HEADER + code, { asOf: other })).toMatch(/another date. Line 9 .* as_of/);
});

test('where the prompt takes the date, a script that does not read as_of is good for its first day alone', async () => {
  const prompt = (_, { asOf }) => `Audit the month before ${asOf}.`;
  const script = `${HEADER}month = 'March'`;
  expect(await verdict(script, { prompt })).toBe('accepted');
  expect(await verdict(script, { prompt, asOf: '2026-05-01' })).toMatch('good only for 2026-04-01');
  expect(await verdict(`${HEADER}as_of = as_of[:7]`, { prompt, asOf: '2026-05-01' })).toBe('accepted');
});

test.for(['print(1)', '# job_input', "print('job_input')", 'job_input = {}\nprint(job_input)', 'f(job_input=1)'])(
  '%j does not read job_input, so it is good for its first input alone',
  async (code) => {
    expect(await verdict(headerOf(origin) + code)).toBe('accepted');
    expect(await verdict(headerOf(origin) + code, { input: { over: 2 } })).toMatch('only for the input of run "first"');
  },
);

test.for([
  [{ description: 'New words.' }, /^accepted/],
  [{ input: z.object({ page: z.number() }) }, /rows has changed.*# pinned tool rows: "\w+"$/],
  [{ output: z.array(z.string()) }, /rows has changed/],
  [{ effect: 'once', key: () => 'k' }, /rows has changed/],
  [{ name: 'lines' }, /calls rows, which job "job" does not offer/],
  [{ callers: 'direct' }, /does not offer to code/],
])('a tool with %o: %s', async ([fields, expected]) => {
  expect(await verdict(HEADER, { tools: [toolWith(fields), toolWith({ name: 'added' })] })).toMatch(expected);
});

test.for([
  ['written by hand', 'print(job_input)', /^accepted/],
  ['written by hand that ignores its input', 'print(1)', /only for a run with no input/],
  ['saved on Windows', `\ufeff${HEADER}over = 500`.replaceAll('\n', '\r\n'), /Line 9 has 500/],
  ['saved as UTF-16', Buffer.from(`\ufeff${HEADER}`, 'utf16le'), /UTF-8/],
  ['with a second header in its code', `${HEADER}over = 500\n# pinned input: {}`, /Line 9 has 500/],
  ['of another job', HEADER.replace('"job"', '"other"'), /for job "other".*# pinned job: "job"$/],
  ['that is empty', '\n', /is empty/],
  ['with a line of its header gone', HEADER.replace(/# pinned input.*/, ''), /damaged \(input/],
  ['with a line of its header cut short', HEADER.replace('500}', ''), /damaged \(input/],
])('a script %s', async ([, script, expected]) => {
  expect(await verdict(script, { input: { over: 900 } })).toMatch(expected);
});

test('any input comes back from a header, and stays inside its comment', () => {
  const inputs = fc.jsonValue({ stringUnit: 'binary' }).map((input) => JSON.parse(JSON.stringify(input)));
  const property = fc.property(inputs, (input) => {
    const header = headerOf({ ...origin, input });
    expect(JSON.stringify(readHeader(header)?.input)).toBe(JSON.stringify(input));
    expect(header).toMatch(/^(#[^\p{C}\p{Zl}\p{Zp}]*\n){7}$/u);
  });
  fc.assert(property, { seed: 1, examples: [['\nimport os\r\u2028\u202e']] });
});

test("a script's literals are listed by line", () => {
  const script = `"""A docstring."""\nflag = True\nawait rows(f"2026-03-{day['x']}", -1.5, 12345678901234567890, 0x10)`;
  expect(inspectScript(script).literals).toEqual(
    ['2026-03-{}', 'x', -1.5, '12345678901234567890', 16].map((value) => ({ line: 3, value })),
  );
});

test.for([
  ["await submit_result({'found': [], 'total': 1 + 2})", true],
  ['await submit_result(dict(found=[]))', true],
  ["found = ['a']\nanswer = {'found': found}\nawait submit_result(answer)", true],
  ["await submit_result({'found': found})", false],
  ["found = []\nfound.append(row)\nawait submit_result({'found': found})", false],
  ["await submit_result({'text': f'{total}'})", false],
  ["if rows:\n    await submit_result({'clean': False})", false],
])('whether %j hands in a constant: %s', ([code, expected]) => {
  expect(submitsConstant(code)).toBe(expected);
});
