import { printRunOrBatch, waitForEnd } from '../follow.js';
import { type GlobalOptions, printNotice } from '../terminal.js';
import { withInProcessWorker, withProjectWorkspace } from '../workspace.js';

/** This is long enough for a worker to end a run. The command does not wait for a slow write that takes longer. */
const CANCEL_TIMEOUT_MS = 10_000;

export default function cancel(options: GlobalOptions, id: string): Promise<void> {
  return withProjectWorkspace(options, async (workspace) => {
    const { client } = workspace;
    await client.cancel(id);
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
    const target = await client.find(id);
    const result = await withInProcessWorker(workspace, () => waitForEnd(client, target, { signal })).catch((error) => {
      if (!signal.aborted) throw error;
      printNotice('No new call will begin. The cancellation completes once a worker has finished the started writes.');
      return client.find(id);
    });
    printRunOrBatch(options, result);
  });
}
