import { checkApi, startEmulator } from 'durable-ptc/testing';
import { expect, onTestFinished, test } from 'vitest';

/** A model that does as it is asked. */
const obedient = ({ prompt }) => [{ code: /```python\n(.*)\n```/s.exec(prompt)?.[1] }, { text: 'Done' }];

async function emulator(options = {}) {
  const api = await startEmulator({ model: obedient, ...options });
  onTestFinished(() => api.close());
  return api;
}

test.for([
  {},
  { resend: 'reject', threads: 'unsupported', oddToolNames: 'underscore', isErrorRaises: true },
  { resend: 'unavailable', threads: 'bad_request', oddToolNames: 'hide', outputFormat: 'reject' },
  { resend: 'rerun', maxCallsPerPause: 8 },
])('the check finds the readings %o, and no other difference', async (readings) => {
  const api = await emulator(readings);
  const check = await checkApi({ anthropic: api.client() });
  expect(check.readings.map(({ note }) => note)).toEqual(Array(6).fill(null));
  expect(check.emulatorOptions).toEqual(readings);
  expect(check.emulated).toBe(true);
});

test('no request is sent that could pass the cost limit', async () => {
  const api = await emulator();
  const check = await checkApi({ anthropic: api.client(), maxCostUsd: 0.024 });
  expect(check.costUsd).toBeGreaterThan(0);
  expect(check.costUsd).toBeLessThanOrEqual(0.024);
  expect(check.readings.at(-1)).toMatchObject({ found: null, note: expect.stringContaining('Raise --max-cost') });
});

test('a spend limit or a model that strays is never taken for an answer', async () => {
  const api = await emulator({
    model: (talk) => (talk.prompt.includes('except Exception') ? [{ text: 'No.' }] : obedient(talk)),
  });
  api.inject({ type: 'spend_limit', status: 400, when: ({ body }: any) => 'output_config' in body });
  const check = await checkApi({ anthropic: api.client() });
  expect(check.readings.filter(({ found }) => found === null).map(({ option }) => option)).toEqual([
    'isErrorRaises',
    'outputFormat',
  ]);
  expect(check.emulatorOptions).toEqual({});
});

test('a refused key, an unpriced model or a bad limit stops the check at once', async () => {
  const api = await emulator({ apiKey: 'right' });
  const anthropic = api.client({ apiKey: 'wrong' });
  await expect(checkApi({ anthropic, model: 'claude-unheard-of' })).rejects.toThrow(
    'price of claude-unheard-of is unknown',
  );
  await expect(checkApi({ anthropic, maxCostUsd: Number.NaN })).rejects.toThrow('above zero');
  await expect(checkApi({ anthropic })).rejects.toThrow('invalid x-api-key');
  expect(api.requests).toHaveLength(1);
});
