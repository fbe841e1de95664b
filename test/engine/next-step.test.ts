import { describe, expect, test } from 'vitest';
import { ToolRegistry } from '../../src/calls/registry.js';
import { nextStep } from '../../src/engine/next-step.js';
import { INITIAL_POSITION } from '../../src/journal/entry.js';
import { BACK_OFF } from '../../src/workflows/protocol.js';

describe("a run's next step follows from its state", () => {
  const defaults = {
    status: 'running',
    stop: null,
    plan: { execution: 'hosted', contracts: {} },
    settings: { limits: { costUsd: 1, calls: 10, turns: 5, duration: 60_000 } },
    n: 2,
    retries: 0,
    openCalls: [],
    waitingCalls: 0,
    msLeft: null,
    costUsd: 0,
    reachedBatchLimitUsd: null,
    backoffMs: { cellReplies: null, otherRequests: null },
  };
  // The deadline's margin is an eighth of the window, and a reply may be late by half of that: one second.
  const config = { jobs: [], callWindow: 16_000 };
  const context = { config, tools: new ToolRegistry(config) };
  const over = { over: { error: null } };
  const cells = { cells: [{ id: 'a', entry: 2 }] };
  const openCalls = [[1, 'double']];
  const wantsOutput = { plan: { execution: 'hosted', contracts: { submit_result: '' } } };
  const failed = (words) => ({ kind: 'end', stop: { status: 'failed', error: expect.stringMatching(words) } });

  test.for([
    ['ended', { status: 'failed' }, {}, { kind: 'ended', status: 'failed' }],
    ['cancelled', { stop: { status: 'cancelled' }, openCalls }, {}, { kind: 'end', stop: { status: 'cancelled' } }],
    ['new', { plan: null }, {}, { kind: 'start' }],
    ['started', { n: 0 }, {}, { kind: 'writeFirstEntry' }],
    ['prompted', {}, {}, { kind: 'round' }],
    ['finished, though over budget', { costUsd: 2 }, over, { kind: 'end', stop: null }],
    ['finished with no answer', wantsOutput, over, { kind: 'remind' }],
    ['finished with an answer', { ...wantsOutput, submitted: true }, over, { kind: 'end', stop: null }],
    ['reminded, and still with no answer', wantsOutput, { ...over, reminded: true }, failed(/reminder/)],
    ['retried', { retries: 1 }, over, { kind: 'resumeAfterRetry' }],
    ['with open calls past the deadline', { openCalls, msLeft: -9000 }, cells, { kind: 'pause' }],
    ['with calls for a person', { waitingCalls: 1 }, cells, { kind: 'wait' }],
    ['with a local cell', { plan: { execution: 'local', contracts: {} } }, cells, { kind: 'cell' }],
    ['a little late', { msLeft: -999 }, cells, { kind: 'round' }],
    ['too late', { msLeft: -1001 }, cells, { kind: 'recover' }],
    ['backing off', { backoffMs: { cellReplies: -1, otherRequests: 7 } }, {}, { kind: BACK_OFF, ms: 7 }],
    ['backing off, except for replies', { backoffMs: { cellReplies: -1, otherRequests: 7 } }, cells, { kind: 'round' }],
    ['out of time', { durationExceeded: true, openCalls }, {}, failed(/limits.duration/)],
    ['at its last call', { openCalls }, { calls: 10 }, { kind: 'pause' }],
    ['out of calls', { openCalls }, { calls: 11 }, failed(/limits.calls/)],
    ['out of turns', {}, { turns: 5 }, failed(/limits.turns/)],
    ['out of money', { costUsd: 1 }, {}, failed(/limits.costUsd/)],
    ['at an unknown price, with a limit', { costUsd: null }, {}, failed(/price was unknown/)],
    ['at an unknown price, with none', { costUsd: null, settings: { limits: {} } }, {}, { kind: 'round' }],
  ])('%s', ([, state, position, step]) => {
    expect(nextStep({ ...defaults, ...state, position: { ...INITIAL_POSITION, ...position } }, context)).toMatchObject(
      step,
    );
  });
});
