import { Client, Connection } from '@temporalio/client';
import { inject, onTestFinished } from 'vitest';

/** Connects Temporal's own client to the shared server, until the end of the test. */
export async function temporalClient() {
  const connection = await Connection.connect({ address: inject('temporalAddress') });
  onTestFinished(() => connection.close());
  return new Client({ connection });
}
