import { Client, Connection } from '@temporalio/client';
import { inject, onTestFinished } from 'vitest';

/** Temporal's own client, on the shared server, for the length of one test. */
export async function temporalClient() {
  const connection = await Connection.connect({ address: inject('temporalAddress') });
  onTestFinished(() => connection.close());
  return new Client({ connection });
}
