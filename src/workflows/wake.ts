import { getExternalWorkflowHandle } from '@temporalio/workflow';
import { WAKE_SIGNAL } from './protocol.js';

/** Has a run or a batch look at the journal. One that has closed cannot be told, and need not be. */
export async function wake(id: string): Promise<void> {
  const handle = getExternalWorkflowHandle(id);
  await handle.signal(WAKE_SIGNAL).catch(() => {});
}
