import type { Client } from '../client/client.js';
import type { DecisionOptions } from '../client/decisions.js';
import type { WaitingCall } from '../definitions/run.js';
import { renderCall } from './render.js';
import { type GlobalOptions, print } from './terminal.js';
import { inJournal } from './workspace.js';

export type DecideOptions = GlobalOptions & DecisionOptions;

/** Records a person's decision, and prints the calls that it was about. */
export function decide(
  options: DecideOptions,
  verb: string,
  record: (client: Client) => Promise<WaitingCall[]>,
): Promise<void> {
  return inJournal(options, async ({ client }) => {
    print(options, { decided: await record(client) }, ({ decided }) =>
      decided.length > 0
        ? decided.map((call) => `${verb} ${renderCall(call)}`).join('\n')
        : 'Nothing was left to decide.',
    );
  });
}
