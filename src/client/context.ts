import type { Client as TemporalClient } from '@temporalio/client';
import type { Config } from '../definitions/config.js';
import { type Endpoints, temporalUnreachable } from '../definitions/endpoints.js';
import { Journal } from '../journal/journal.js';
import { migrate } from '../journal/migrate.js';

/** gRPC's codes for a server that cannot be used: deadline exceeded, permission denied, unavailable, unauthenticated. */
const UNUSABLE = [4, 7, 14, 16];

/** What every operation of a client shares. */
export class ClientContext {
  readonly journal: Journal;
  #temporal: Promise<TemporalClient> | undefined;

  constructor(
    readonly config: Config,
    readonly endpoints: Endpoints,
    /** Hears of what the user should know, but is no error. */
    readonly notify: (line: string) => void,
  ) {
    this.journal = new Journal(endpoints.databaseUrl);
  }

  async open(): Promise<void> {
    await migrate(this.journal).catch(async (error) => {
      await this.close();
      throw error;
    });
  }

  /** Connects at first use, since reading the journal needs no Temporal. An outage is always a `ServiceError`. */
  async temporal<Result>(use: (client: TemporalClient) => Promise<Result>): Promise<Result> {
    this.#temporal ??= this.#connect().catch((error) => {
      this.#temporal = undefined;
      throw temporalUnreachable(this.endpoints, error);
    });
    const client = await this.#temporal;
    try {
      return await use(client);
    } catch (error) {
      const { code } = Object(Object(error).cause ?? error);
      throw UNUSABLE.includes(code) ? temporalUnreachable(this.endpoints, Object(error).cause ?? error) : error;
    }
  }

  async close(): Promise<void> {
    const client = await this.#temporal?.catch(() => undefined);
    await Promise.all([this.journal.close(), client?.connection.close()]);
  }

  async #connect(): Promise<TemporalClient> {
    const { Client, Connection } = await import('@temporalio/client');
    const { namespace = 'default', ...target } = this.endpoints.temporal;
    const connection = await Connection.connect({ ...target, connectTimeout: '4s' });
    await connection.workflowService.describeNamespace({ namespace }).catch(async (error) => {
      await connection.close();
      throw error;
    });
    return new Client({ connection, namespace });
  }
}
