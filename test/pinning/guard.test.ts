import { defineConfig, defineTool } from 'durable-ptc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { computeToolContract } from '../../src/definitions/job-tools.js';
import { createRunRequest } from '../../src/engine/run-request.js';
import { submitsConstant } from '../../src/pinning/constant-answer.js';
import { inspectScript } from '../../src/pinning/inspect-script.js';
import { formatHeader, parseHeader } from '../../src/pinning/script-header.js';
import { jobWith } from '../support/harness.js';
import { saveScript } from './scripts.js';

const toolWith = (fields = {}) =>
  defineTool({ name: 'rows', description: 'Rows.', input: z.object({}), effect: 'read', run: () => [], ...fields });

const PINNED_INPUT = { month: '2015-03', supplier: "O'Brien", over: 500 };
const AS_OF = '2026-04-01T02:00:00.000Z';
const HEADER_FIELDS = {
  job: 'job',
  run: 'first',
  as_of: AS_OF,
  input: PINNED_INPUT,
  tools: { rows: computeToolContract(toolWith()) },
};
const HEADER = `${formatHeader(HEADER_FIELDS)}given = job_input\n`;

/** Returns the error with which a run of the script is refused, or `accepted`. */
function checkRun(script, { input = {}, asOf = AS_OF, tools = [toolWith()], prompt = 'Audit.' } = {}) {
  const config = defineConfig({ jobs: [jobWith({ tools, prompt, pinned: saveScript(script) })] });
  return createRunRequest(config, 'job', { ...PINNED_INPUT, ...input }, { id: 'next', asOf: new Date(asOf) }).then(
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
])('%s is refused for %j, and accepted while that value is unchanged', async ([code, input]) => {
  const field = Object.keys(input)[0];
  expect(await checkRun(HEADER + code, { input })).toMatch(new RegExp(`^UsageError.*Line 9 .*job_input\\["${field}"]`));
  expect(await checkRun(HEADER + code, { input: { more: 1 }, asOf: '2027-01-01' })).toBe('accepted');
  expect(await checkRun(`${HEADER}${code}  # pinned: constant`, { input })).toBe('accepted');
});

test('a script that hard-codes a list is refused once the list has grown', async () => {
  const header = formatHeader({ ...HEADER_FIELDS, input: { ...PINNED_INPUT, shops: ['Leeds'] } });
  const script = `${header}month = job_input['month']\nshops = ['Leeds']`;
  expect(await checkRun(script, { input: { shops: ['Leeds'], month: '2015-04' } })).toBe('accepted');
  expect(await checkRun(script, { input: { shops: ['Leeds', 'York'] } })).toMatch('another input. Line 9');
});

test.for(['# For 2015-03.', '"""For 2015-03."""', "size = 5000, '15001'", "law = '2010-04-06'", 'today = as_of[:10]'])(
  '%s is not treated as a hard-coded input or date',
  async (code) => {
    const input = { month: '2015-04', supplier: 'Acme', over: 900 };
    expect(await checkRun(HEADER + code, { input, asOf: '2027-01-01' })).toBe('accepted');
  },
);

test.for([
  ["today = '2026-04-01T02:00:00Z'", '2026-04-01T23:00:00Z', '2026-04-02'],
  ["yesterday = '2026-03-31'", '2026-04-01T23:00:00Z', '2026-04-02'],
  ['today = date(year=2026, month=4, day=1)', '2026-04-01T23:00:00Z', '2026-03-31'],
  ["last_month = '2026-03'", '2026-04-30', '2026-05-01'],
])('%s is accepted on %s, and refused on %s', async ([code, acceptedDate, refusedDate]) => {
  expect(await checkRun(HEADER + code, { asOf: acceptedDate })).toBe('accepted');
  expect(await checkRun(HEADER + code, { asOf: refusedDate })).toMatch(/another date. Line 9 .* as_of/);
});

test('if the prompt takes the date, a script that ignores as_of is accepted only on the day it was pinned', async () => {
  const prompt = (_, { asOf }) => `Audit the month before ${asOf}.`;
  const script = `${HEADER}month = 'March'`;
  expect(await checkRun(script, { prompt })).toBe('accepted');
  expect(await checkRun(script, { prompt, asOf: '2026-05-01' })).toMatch('valid only for 2026-04-01');
  expect(await checkRun(`${HEADER}as_of = as_of[:7]`, { prompt, asOf: '2026-05-01' })).toBe('accepted');
});

test.for(['print(1)', '# job_input', "print('job_input')", 'job_input = {}\nprint(job_input)', 'f(job_input=1)'])(
  '%j does not read job_input, so it is accepted only for the input it was pinned with',
  async (code) => {
    expect(await checkRun(formatHeader(HEADER_FIELDS) + code)).toBe('accepted');
    expect(await checkRun(formatHeader(HEADER_FIELDS) + code, { input: { over: 2 } })).toMatch(
      'only for the input of run "first"',
    );
  },
);

test.for([
  [{ description: 'New words.' }, /^accepted/],
  [{ input: z.object({ page: z.number() }) }, /rows has changed.*# pinned tool rows: "\w+"$/],
  [{ output: z.array(z.string()) }, /rows has changed/],
  [{ effect: 'once', key: () => 'k' }, /rows has changed/],
  [{ name: 'lines' }, /calls rows, which job "job" does not offer/],
  [{ callers: 'direct' }, /does not offer to code/],
])('when its tool is changed to have %o, the guard answers %s', async ([fields, expected]) => {
  expect(await checkRun(HEADER, { tools: [toolWith(fields), toolWith({ name: 'added' })] })).toMatch(expected);
});

test.for([
  ['written by hand', 'print(job_input)', /^accepted/],
  ['written by hand that ignores its input', 'print(1)', /only for a run with no input/],
  ['saved on Windows', `\ufeff${HEADER}over = 500`.replaceAll('\n', '\r\n'), /Line 9 has 500/],
  ['saved as UTF-16', Buffer.from(`\ufeff${HEADER}`, 'utf16le'), /UTF-8/],
  ['with a second header in its code', `${HEADER}over = 500\n# pinned input: {}`, /Line 9 has 500/],
  ['of another job', HEADER.replace('"job"', '"other"'), /for job "other".*# pinned job: "job"$/],
  ['that is empty', '\n', /is empty/],
  ['with a line of its header missing', HEADER.replace(/# pinned input.*/, ''), /damaged \(input/],
  ['with a line of its header truncated', HEADER.replace('500}', ''), /damaged \(input/],
])('the guard checks a script %s', async ([, script, expected]) => {
  expect(await checkRun(script, { input: { over: 900 } })).toMatch(expected);
});

test('any input survives a round trip through the header, and stays inside its comment', () => {
  const inputs = fc.jsonValue({ stringUnit: 'binary' }).map((input) => JSON.parse(JSON.stringify(input)));
  const property = fc.property(inputs, (input) => {
    const header = formatHeader({ ...HEADER_FIELDS, input });
    expect(JSON.stringify(parseHeader(header)?.input)).toBe(JSON.stringify(input));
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
])('submitsConstant(%j) is %s', ([code, expected]) => {
  expect(submitsConstant(code)).toBe(expected);
});
