import { readdirSync, readFileSync } from 'node:fs';
import { Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { workflowCode } from '../../dist/worker/bundle.js';

test('a workflow that any release began goes on under this one', async () => {
  const histories = readdirSync('test/histories').map((name) => {
    const history = JSON.parse(readFileSync(`test/histories/${name}`, 'utf8'));
    return { workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId, history };
  });
  const errors = [];
  for await (const { error } of Worker.runReplayHistories(
    { workflowBundle: { code: await workflowCode() } },
    histories,
  )) {
    errors.push(error);
  }
  expect(histories.length).toBeGreaterThanOrEqual(5);
  expect(errors).toEqual(histories.map(() => undefined));
});
