import type { Client } from '../client/client.js';
import type { DecisionOptions } from '../client/decisions.js';
import type { WaitingCall } from '../definitions/run.js';
import { renderCall } from './render.js';
import { type GlobalOptions, print } from './terminal.js';
import { withProjectWorkspace } from './workspace.js';

export type DecideOptions = GlobalOptions & DecisionOptions;

/** Records a person's decision, and prints one line for each decided call, beginning with `label`. */
export function recordDecision(
  options: DecideOptions,
  label: string,
  record: (client: Client) => Promise<WaitingCall[]>,
): Promise<void> {
  return withProjectWorkspace(options, async ({ client }) => {
    const decided = await record(client);
    const lines = decided.map((call) => `${label} ${renderCall(call)}`);
    print(options, { decided }, () => lines.join('\n') || 'Nothing was left to decide.');
  });
}
