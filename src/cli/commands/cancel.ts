import { isBatch } from '../../definitions/batch.js';
import { render } from '../follow.js';
import { type GlobalOptions, print, printNotice } from '../terminal.js';
import { inJournal, withWorker } from '../workspace.js';

/** Long enough for a worker to wind a run down. A slow write may take longer, and is not waited for. */
const WAIT_MS = 10_000;

export default function cancel(options: GlobalOptions, id: string): Promise<void> {
  return inJournal(options, async (workspace) => {
    const { client } = workspace;
    await client.cancel(id);
    const signal = AbortSignal.timeout(WAIT_MS);
    const batch = isBatch(await client.find(id));
    const ended = async () => (batch ? client.waitForBatch(id, { signal }) : client.wait(id, { signal }));
    const subject = await withWorker(workspace, ended).catch((error) => {
      if (!signal.aborted) throw error;
      printNotice('No new call will begin. It ends once a worker has seen its started writes through.');
      return client.find(id);
    });
    print(options, subject, render);
  });
}
