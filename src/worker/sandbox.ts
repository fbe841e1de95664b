import type { Config } from '../definitions/config.js';
import { startPython } from '../sandbox/python.js';

/** Throws, with the fix, if this machine cannot run the config's local cells. */
export async function trySandbox({ sandbox = {} }: Config): Promise<void> {
  (await startPython({ sandbox, tools: [], seed: 0 })).close();
}
