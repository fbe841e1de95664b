import { expect, test } from 'vitest';
import { NOW, startTestPython, UNISOLATED } from './test-python.js';

const INPUT = { shop: 'Leeds', period: { month: 4, year: 2026 }, tills: [{ id: 1 }], filter: {} };
/** `gone` and `filter.gone` stand for fields that were removed from the input. */
const ALL = 'shop period.month period.year tills filter.gone gone';
const TOP_LEVEL = 'shop tills gone';

const startWatching = (fields = ALL, input: object = INPUT) =>
  startTestPython(UNISOLATED, {
    globals: { job_input: input },
    watchedFields: fields.split(' ').map((field) => field.split('.')),
  });

test.for([
  ["job_input['shop']", 'shop'],
  ["job_input['period']['month']", 'period.month'],
  ["job_input['period']", ''],
  ["job_input['tills']", 'tills'],
  ["job_input.get('shop'), job_input.get('gone')", 'shop gone'],
  ["job_input.pop('shop'), job_input.setdefault('gone', 1)", 'shop gone'],
  ["'shop' in job_input, 'gone' in job_input", 'gone'],
  ["bool(job_input), bool(job_input['filter'])", 'filter.gone'],
  ["'{shop}'.format_map(job_input)", 'shop'],
  ['job_input.items()', TOP_LEVEL],
  ['job_input.values()', TOP_LEVEL],
  ['dict(job_input)', TOP_LEVEL],
  ["dict(job_input['filter'])", 'filter.gone'],
  ["{**job_input}['period']['year']", 'shop period.year tills gone'],
  ['(lambda **fields: 0)(**job_input)', TOP_LEVEL],
  ['job_input.copy()', TOP_LEVEL],
  ['{} | job_input', TOP_LEVEL],
  ['import copy; copy.copy(job_input)', TOP_LEVEL],
  ['import copy; copy.deepcopy(job_input)', ALL],
  ['json.dumps(job_input)', ALL],
  ['job_input == {}', ALL],
  ["{} != job_input['period']", 'period.month period.year'],
  ['await echo(job_input)', ALL],
  ["await echo(period=job_input['period'])", 'period.month period.year'],
  ["match job_input:\n  case {'period': {'month': month}}: pass", 'period.month'],
  ["match job_input['filter']:\n  case {'gone': gone}: pass", 'filter.gone'],
  ["import pprint; print(job_input, f'{job_input}'); pprint.pp(job_input)", ''],
  ['len(job_input), list(job_input), sorted(job_input.keys()), job_input == None', ''],
  ['for _ in range(500): list(job_input.keys()), len(job_input)', ''],
  ["job_input['shop'] = 'York'; job_input.update(gone=1); job_input.items()", 'tills'],
])('%j reads: %s', async ([code, expected]) => {
  const { python, runCell } = await startWatching();
  expect(await runCell(code)).toMatchObject({ returnCode: 0, stderr: '' });
  const unread = python.unreadFields.map((path) => path.join('.'));
  expect(ALL.split(' ').filter((field) => !unread.includes(field))).toEqual(expected.match(/\S+/g) ?? []);
});

test('a read is known at the next pause', async () => {
  const { python } = await startWatching('shop tills');
  await python.run("job_input['shop']\nawait echo()\njob_input['tills']", { now: NOW });
  expect(python.unreadFields).toEqual([['tills']]);
});

test('a watched input behaves as a dict', async () => {
  const code = `
import copy, pickle, pprint
x = job_input
print(x, type(x), isinstance(x, dict), len(x), x.keys(), x.values(), x.items(), list(reversed(x)), x | {'a': 1})
print(json.dumps(x), json.dumps(x, indent=1, sort_keys=True), pickle.loads(pickle.dumps(x)) == x, x != copy.deepcopy(x))
pprint.pprint(x, width=20)
x |= {'a': 1}; del x['shop']
print(x.popitem(), x.pop('b', 2), x.fromkeys('ab'), x)
x['missing']`;
  const [watched, plain] = await Promise.all([
    startWatching(),
    startTestPython(UNISOLATED, { globals: { job_input: INPUT } }),
  ]);
  const expected = await plain.runCell(code);
  expect(expected.stderr).toContain("KeyError: 'missing'");
  expect(await watched.runCell(code)).toEqual(expected);
});
