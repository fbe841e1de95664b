import { expect, test } from 'vitest';
import { inspectScript } from '../../src/sandbox/literals.js';
import { UNISOLATED } from './cells.js';

test("a script's literals and the globals that it reads are listed, and it is not run", async () => {
  const script = `"""A docstring."""
raise_if(True)
def month(as_of): return as_of or job_input['month']
rows = await invoices(f"2026-03-{day}", -1.5, 12345678901234567890)`;
  expect(await inspectScript(script, UNISOLATED)).toEqual({
    literals: [
      { line: 3, value: 'month' },
      { line: 4, value: '2026-03-' },
      { line: 4, value: -1.5 },
      { line: 4, value: '12345678901234567890' },
    ],
    names: ['day', 'invoices', 'job_input', 'raise_if'],
  });
});

test('a script that is not Python is refused with its line', async () => {
  await expect(inspectScript('x = 1\ndef (', UNISOLATED)).rejects.toThrow('not valid Python: line 2');
});
