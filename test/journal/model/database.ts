// A real PostgreSQL database, to which simulated workers send their statements when the scheduler lets them.

import pg from 'pg';
import { ServiceError } from '../../../src/base/errors.js';
import { Journal } from '../../../src/journal/journal.js';
import { migrate } from '../../../src/journal/migrate.js';
import { freshEndpoints } from '../../support/harness.js';

const LOCK_TIMEOUT = '55P03';

/** A statement that would wait for an open transaction. It has changed nothing, and can be sent again. */
export class Blocked extends Error {}

export class Database {
  /** Changes the text of each statement, so that a test can break the ledger on purpose. */
  rewrite = (text: string) => text;
  readonly #names = new Map<string, string>();
  readonly #idle: pg.Client[] = [];
  readonly #inTransaction = new Map<unknown, pg.Client>();
  #url: string;
  #main: pg.Client;

  async open() {
    this.#url = (await freshEndpoints()).endpoints.databaseUrl;
    const journal = new Journal(this.#url);
    await migrate(journal).finally(() => journal.close());
    this.#main = await this.#connect();
    await this.#main.query('create table payments (request integer)');
    // Autovacuum takes locks and changes plans, at times that no seed decides.
    const tables = `select oid::regclass from pg_class where relnamespace = 'durable_ptc'::regnamespace and relkind = 'r'`;
    for (const { oid } of await this.query(tables)) {
      await this.#main.query(`alter table ${oid} set (autovacuum_enabled = false)`);
    }
  }

  async close() {
    await Promise.all([this.#main, ...this.#idle, ...this.#inTransaction.values()].map((client) => client.end()));
  }

  async clear() {
    for (const worker of this.#inTransaction.keys()) await this.endTransaction(worker, 'rollback');
    await this.#main.query('truncate durable_ptc._runs, durable_ptc._effects, payments cascade');
  }

  /** Runs a statement at once. A millisecond lasts an hour, so a lease expires only through `passTime`. */
  async query(text: string, values: unknown[] = [], client = this.#main): Promise<any[]> {
    const changed = this.rewrite(text).replaceAll("interval '1 ms'", "interval '1 hour'");
    if (!this.#names.has(changed)) this.#names.set(changed, `statement_${this.#names.size}`);
    try {
      return (await client.query({ name: this.#names.get(changed), text: changed, values })).rows;
    } catch (error) {
      throw error.code === LOCK_TIMEOUT ? new Blocked() : error;
    }
  }

  /** Ends all leases, except on rows that a transaction has locked, and all of the tools' pauses. */
  passTime() {
    return this.query(`with pauses as (delete from durable_ptc._tool_backoffs)
      update durable_ptc._effects set held_until = '-infinity'
      where id in (select id from durable_ptc._effects where held_until > now() for update skip locked)`);
  }

  async endTransaction(worker, command: 'commit' | 'rollback') {
    const client = this.#inTransaction.get(worker);
    if (!client) return;
    await client.query(command);
    this.#inTransaction.delete(worker);
    this.#idle.push(client);
  }

  /** Returns a stand-in for a worker's `Journal`. When `losesReply()` is true, a statement runs and its reply is lost. */
  createJournal(scheduler, worker, losesReply: () => boolean) {
    const schedule = (name, run, { isRetried = false } = {}) =>
      new Promise((resolve, reject) => {
        const happen = async () => {
          try {
            const result = await run();
            if (!(isRetried && losesReply())) return resolve(result);
            scheduler.note('reply lost');
          } catch (error) {
            if (!(error instanceof Blocked)) return reject(error);
            scheduler.note('blocked');
          }
          scheduler.events.add(event);
        };
        const event = scheduler.add({ name: name.replace(/\s+|durable_ptc\./g, ' ').slice(0, 90), worker, happen });
      });

    const queryInTransaction = (text, values) => schedule(text, () => this.#queryInTransaction(worker, text, values));
    const commit = async () => {
      await this.endTransaction(worker, 'commit');
      if (losesReply()) throw new ServiceError('The connection was lost after the commit.');
    };
    return {
      query: (text, values) => schedule(text, () => this.query(text, values), { isRetried: true }),
      transaction: async (work) => {
        try {
          const result = await work({ query: queryInTransaction, connection: { query: queryInTransaction } });
          await schedule('commit', commit);
          return result;
        } catch (error) {
          await schedule('rollback', () => this.endTransaction(worker, 'rollback'));
          throw error;
        }
      },
    };
  }

  async #queryInTransaction(worker, text, values) {
    if (!this.#inTransaction.has(worker)) {
      this.#inTransaction.set(worker, this.#idle.pop() ?? (await this.#connect()));
      await this.#inTransaction.get(worker).query('begin');
    }
    const client = this.#inTransaction.get(worker);
    if (this.#inTransaction.size === 1) return this.query(text, values, client);
    await client.query('savepoint before_statement');
    return this.query(text, values, client).catch(async (error) => {
      await client.query('rollback to before_statement');
      throw error;
    });
  }

  async #connect() {
    const options = '-c lock_timeout=1 -c synchronous_commit=off -c plan_cache_mode=force_generic_plan -c jit=off';
    const client = new pg.Client({ connectionString: this.#url, options });
    await client.connect();
    return client;
  }
}
