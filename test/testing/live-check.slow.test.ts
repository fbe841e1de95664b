import { checkApi } from 'durable-ptc/testing';
import { expect, test } from 'vitest';
import { testEmulator } from './chat.js';

/** A script that runs the code in the prompt, as each probe asks. */
const runPromptCode = ({ prompt }) => [{ code: /```python\n(.*)\n```/s.exec(prompt)?.[1] }, { text: 'Done' }];

test.for([
  {},
  { resend: 'reject', threads: 'unsupported', oddToolNames: 'underscore', isErrorRaises: true },
  { resend: 'unavailable', threads: 'bad_request', oddToolNames: 'hide', outputFormat: 'reject' },
  { resend: 'rerun', maxCallsPerPause: 8 },
])('the check detects the emulator options %o, and no other difference', async (options) => {
  const api = await testEmulator({ model: runPromptCode, ...options });
  const check = await checkApi({ anthropic: api.client() });
  expect(check.readings.map(({ note }) => note)).toEqual(Array(6).fill(null));
  expect(check.emulatorOptions).toEqual(options);
  expect(check.emulated).toBe(true);
});

test('no request is sent that could exceed the cost limit', async () => {
  const api = await testEmulator({ model: runPromptCode });
  const check = await checkApi({ anthropic: api.client(), maxCostUsd: 0.024 });
  expect(check.costUsd).toBeGreaterThan(0);
  expect(check.costUsd).toBeLessThanOrEqual(0.024);
  expect(check.readings.at(-1)).toMatchObject({ found: null, note: expect.stringContaining('Raise --max-cost') });
});

test('a probe is inconclusive if it hits a spend limit or the model does not run the code', async () => {
  const api = await testEmulator({
    model: (conversation) =>
      conversation.prompt.includes('except Exception') ? [{ text: 'No.' }] : runPromptCode(conversation),
  });
  api.inject({ type: 'spend_limit', status: 400, when: ({ body }: any) => 'output_config' in body });
  const check = await checkApi({ anthropic: api.client() });
  expect(check.readings.filter(({ found }) => found === null).map(({ option }) => option)).toEqual([
    'isErrorRaises',
    'outputFormat',
  ]);
  expect(check.emulatorOptions).toEqual({});
});

test('a wrong key, a model with no known price or an invalid limit stops the check at once', async () => {
  const api = await testEmulator({ model: runPromptCode, apiKey: 'right' });
  const anthropic = api.client({ apiKey: 'wrong' });
  await expect(checkApi({ anthropic, model: 'claude-unheard-of' })).rejects.toThrow(
    'price of claude-unheard-of is unknown',
  );
  await expect(checkApi({ anthropic, maxCostUsd: Number.NaN })).rejects.toThrow('above zero');
  await expect(checkApi({ anthropic })).rejects.toThrow('invalid x-api-key');
  expect(api.requests).toHaveLength(1);
});
