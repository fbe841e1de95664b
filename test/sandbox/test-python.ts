import { onTestFinished } from 'vitest';
import { startPython } from '../../src/sandbox/python.js';

export const NOW = Date.UTC(2026, 2, 31, 23, 59, 58);
export const UNISOLATED = { dangerouslyRunWithoutIsolation: true };

/** Starts a Python for one test. `runCell` runs code to completion, and answers each call with its input as JSON. */
export async function startTestPython(sandbox = {}, options = {}) {
  const python = await startPython({ sandbox, tools: ['echo', 'get-row'], seed: 1, ...options });
  onTestFinished(() => python.close());
  async function runCell(code, clock: any = { now: NOW }): Promise<any> {
    const pauses: any[] = [];
    let event = await python.run(code, clock);
    while (event.type === 'paused') {
      const inputs = event.calls.map((call) => call.input);
      pauses.push(inputs);
      event = await python.resume(
        inputs.map((input) => ({ text: JSON.stringify(input) })),
        clock,
      );
    }
    return { ...event, pauses };
  }
  await runCell('import asyncio, json, os, subprocess, sys, time');
  return { python, runCell };
}
