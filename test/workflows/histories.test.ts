import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { loadWorkflowCode } from '../../dist/worker/bundle.js';

test('the workflow histories of every release replay under this code', async () => {
  const histories = readdirSync('test/histories').map((name) => {
    const bytes = readFileSync(`test/histories/${name}`);
    const history = JSON.parse(String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes));
    return { workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId, history };
  });
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(
    { workflowBundle: { code: await loadWorkflowCode() } },
    histories,
  )) {
    errors.push(error);
  }
  expect(histories.length).toBeGreaterThanOrEqual(5);
  expect(errors).toEqual(histories.map(() => undefined));
});
