import { onTestFinished } from 'vitest';
import { startPython } from '../../src/sandbox/python.js';

export const NOW = Date.UTC(2026, 2, 31, 23, 59, 58);
export const UNISOLATED = { dangerouslyRunWithoutIsolation: true };

/** Starts a Python for one test. `cell` runs code to its end, and answers each call with its input as JSON. */
export async function open(sandbox = {}, options = {}) {
  const python = await startPython({ sandbox, tools: ['echo', 'get-row'], seed: 1, ...options });
  onTestFinished(() => python.close());
  async function cell(code, moment: any = { now: NOW }): Promise<any> {
    const pauses: any[] = [];
    let event = await python.run(code, moment);
    while (event.type === 'paused') {
      const inputs = event.calls.map((call) => call.input);
      pauses.push(inputs);
      event = await python.resume(
        inputs.map((input) => ({ text: JSON.stringify(input) })),
        moment,
      );
    }
    return { ...event, pauses };
  }
  await cell('import asyncio, json, os, subprocess, sys, time');
  return { python, cell };
}
