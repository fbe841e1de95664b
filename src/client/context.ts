import type { Client as TemporalClient } from '@temporalio/client';
import type { Config } from '../definitions/config.js';
import { type Endpoints, temporalUnreachableError } from '../definitions/endpoints.js';
import { Journal } from '../journal/journal.js';
import { migrate } from '../journal/migrate.js';

/** The gRPC codes DEADLINE_EXCEEDED, PERMISSION_DENIED, UNAVAILABLE and UNAUTHENTICATED. */
const UNREACHABLE_GRPC_CODES = [4, 7, 14, 16];

/** The config and the connections that all of a client's operations share. */
export class ClientContext {
  readonly journal: Journal;
  #temporal: Promise<TemporalClient> | undefined;

  constructor(
    readonly config: Config,
    readonly endpoints: Endpoints,
    /** Shows the user a message that is not an error. */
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

  /** Calls `use` with Temporal's client, which connects on first use. An outage throws a `ServiceError`. */
  async temporal<Result>(use: (client: TemporalClient) => Promise<Result>): Promise<Result> {
    this.#temporal ??= this.#connect().catch((error) => {
      this.#temporal = undefined;
      throw temporalUnreachableError(this.endpoints, error);
    });
    const client = await this.#temporal;
    try {
      return await use(client);
    } catch (error) {
      const cause = Object(error).cause ?? error;
      const isUnreachable = UNREACHABLE_GRPC_CODES.includes(Object(cause).code);
      throw isUnreachable ? temporalUnreachableError(this.endpoints, cause) : error;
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
