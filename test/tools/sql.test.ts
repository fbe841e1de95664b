import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { sqlTool, ToolError } from 'durable-ptc';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, inject, test, vi } from 'vitest';
import { callTool, getRejection, runProgram } from './calls.js';

const database = `shop_${randomUUID().slice(0, 8)}`;
const url = new URL(inject('databaseUrl'));
url.pathname = database;
const connectionString = url.href;
const admin = new pg.Client(inject('databaseUrl'));
const owner = new pg.Client(connectionString);
const tool = sqlTool({ connectionString });
const rows = async (sql, params?) => JSON.parse(await callTool(tool, { sql, params }));
const findSessions = async (where) =>
  (await admin.query(`SELECT pid FROM pg_stat_activity WHERE datname = $1 AND ${where}`, [database])).rows;

beforeAll(async () => {
  await admin.connect();
  await admin.query(`CREATE DATABASE ${database}`);
  await admin.query(`ALTER DATABASE ${database} SET timezone = 'Asia/Tokyo'`);
  await owner.connect();
  await owner.query(`
    CREATE TYPE state AS ENUM ('open', 'shut');
    CREATE TABLE account (id serial PRIMARY KEY, balance numeric(12, 2) NOT NULL, state state);
    COMMENT ON TABLE account IS 'One for each customer';
    COMMENT ON COLUMN account.balance IS 'In pounds';
    INSERT INTO account (balance) VALUES (10.10);
    CREATE SCHEMA books;
    CREATE TABLE books."Entry" (account int REFERENCES account);
    CREATE FUNCTION empty_accounts() RETURNS int LANGUAGE sql AS 'UPDATE account SET balance = 0 RETURNING 1';
    CREATE FUNCTION leak_session_state() RETURNS text LANGUAGE sql
      AS $$ SELECT pg_advisory_lock(7); SELECT set_config('statement_timeout', '0', false) $$`);
});

afterAll(async () => {
  await owner.end();
  await admin.query(`DROP DATABASE ${database} WITH (FORCE)`);
  await admin.end();
});

describe('results', () => {
  test.each([
    ['12345678901234567890.1234567890', '"12345678901234567890.1234567890"'],
    ['ARRAY[0.10, NULL]', '["0.10",null]'],
    ['9007199254740993', '9007199254740993'],
    ['ARRAY[[9007199254740993]]', '[[9007199254740993]]'],
    ['0.1::float8 + 0.2::float8', '0.30000000000000004'],
    ["'NaN'::float8", '"NaN"'],
    ["ARRAY[date '2024-02-29']", '["2024-02-29"]'],
    ["timestamp '2024-03-31 01:30:00.123456'", '"2024-03-31T01:30:00.123456"'],
    ["timestamptz '2024-01-01 00:00Z'", '"2024-01-01T09:00:00+09:00"'],
    ["interval '1 month 2 days 0.5 seconds'", '"P1M2DT0.5S"'],
    [`'{"n": 9007199254740993.10}'::jsonb`, '{"n": 9007199254740993.10}'],
    [`'"é;--'`, '"\\"é;--"'],
  ])('%s arrives exactly', async (expression, json) => {
    expect(await callTool(tool, { sql: `SELECT ${expression} AS v` })).toBe(`[{"v":${json}}]`);
  });

  test.each(['SELECT 1 AS a;', 'SELECT 1 AS a -- why; not', '-- one\nSELECT 1 AS a ; -- done\n'])(
    '%j is one statement',
    async (sql) => expect(await rows(sql)).toEqual([{ a: 1 }]),
  );

  test('rows keep their order, and columns can have any name', async () => {
    expect(await rows('SELECT n AS named, 0 AS "a""b" FROM generate_series(1, 2) n ORDER BY n DESC')).toEqual([
      { named: 2, 'a"b': 0 },
      { named: 1, 'a"b': 0 },
    ]);
    expect(await rows('TABLE books."Entry"')).toEqual([]);
  });

  test('parameters are never treated as SQL', async () => {
    const sql = 'SELECT $1::text AS word FROM account WHERE id = ANY($2)';
    expect(await rows(sql, ["'; setval", [1, 2]])).toEqual([{ word: "'; setval" }]);
  });

  test('a result of maxRows rows is returned in full, and a longer one is an error', async () => {
    const small = sqlTool({ connectionString, maxRows: 3 });
    expect(JSON.parse(await callTool(small, { sql: 'SELECT generate_series(1, 3)' }))).toHaveLength(3);
    await expect(callTool(small, { sql: 'SELECT generate_series(1, 1e12)' })).rejects.toThrow('more than 3 rows');
  });

  test.each([
    ["SELECT repeat('x', 17000000)", 'larger than 16 MB'],
    ["SELECT repeat('x', 1000000), generate_series(1, 1e6)", 'larger than 16 MB'],
    ['SELECT 1 AS id, 2 AS id', 'Two columns are named "id"'],
    ['SELECT balanse FROM account', 'account.balance'],
    ['SELECT id / 0 FROM account', 'division by zero'],
    ['SELECT $1::int', 'requires 1'],
    ['', 'one SELECT'],
  ])('Claude is told what is wrong with %j', async (sql, message) => {
    const error = await getRejection(callTool(tool, { sql }));
    expect(error).toBeInstanceOf(ToolError);
    expect(error.message).toContain(message);
  });
});

describe('as a superuser', () => {
  test.each([
    'UPDATE account SET balance = 0',
    'SELECT 1; COMMIT; DELETE FROM account',
    'WITH gone AS (DELETE FROM account RETURNING *) SELECT * FROM gone',
    'SET TRANSACTION READ WRITE',
    'COMMIT',
    'SELECT * INTO copied FROM account',
    'SELECT * FROM account FOR UPDATE',
    'DO $$ BEGIN DELETE FROM account; END $$',
    'COPY account TO STDOUT',
    'EXPLAIN ANALYZE DELETE FROM account',
    'SELECT empty_accounts()',
    "SELECT nextval('account_id_seq')",
    "SELECT set_config('transaction_read_only', 'off', false)",
    'SELECT lo_create(0)',
    'SELECT PG_ADVISORY_LOCK(1)',
    'SELECT pg_catalog."pg_stat_reset" /* */ ()',
    'SELECT (0).pg_terminate_backend',
    'SELECT U&"lo\\005fcreate"(0)',
    "SELECT query_to_xml('SELECT lo_' || 'create(0)', true, true, '')",
  ])('%s is refused, and changes nothing', async (sql) => {
    expect(await getRejection(callTool(tool, { sql }))).toBeInstanceOf(ToolError);
    const state =
      await owner.query(`SELECT balance, (SELECT last_value FROM account_id_seq), to_regclass('copied') AS copied,
      (SELECT count(*) FROM pg_largeobject_metadata) AS objects FROM account`);
    expect(state.rows).toEqual([{ balance: '10.10', last_value: '1', copied: null, objects: '0' }]);
  });

  test('harmless volatile functions and common words are allowed', async () => {
    expect(await rows("SELECT random() < 2 AS ok, 'system' AS system")).toEqual([{ ok: true, system: 'system' }]);
  });

  test("the database's own functions leave no lock behind", async () => {
    await rows('SELECT leak_session_state()');
    expect((await owner.query('SELECT pg_try_advisory_xact_lock(7) AS free')).rows).toEqual([{ free: true }]);
  });
});

describe('time and connections', () => {
  test('a query cannot turn off its timeout', async () => {
    const withShortTimeout = sqlTool({ connectionString, timeout: '1s' });
    const error = await getRejection(callTool(withShortTimeout, { sql: 'SELECT leak_session_state(), pg_sleep(600)' }));
    expect(error).toBeInstanceOf(ToolError);
    expect(error.message).toContain('timed out after 1s');
  });

  test('a locked table causes a retryable error, not a ToolError', async () => {
    await owner.query('BEGIN; LOCK account');
    const error = await getRejection(callTool(sqlTool({ connectionString, timeout: '2s' }), { sql: 'TABLE account' }));
    await owner.query('ROLLBACK');
    expect(error.code).toBe('55P03');
  });

  test('an abort stops the query on the server', async () => {
    const abort = new AbortController();
    const withLongTimeout = sqlTool({ connectionString, timeout: '10m' });
    const failed = getRejection(callTool(withLongTimeout, { sql: 'SELECT pg_sleep(600)' }, abort.signal));
    await vi.waitFor(async () => expect(await findSessions("wait_event = 'PgSleep'")).toHaveLength(1), 20_000);
    abort.abort(new Error('Stopped'));
    expect((await failed).message).toBe('Stopped');
    await vi.waitFor(async () => expect(await findSessions("wait_event = 'PgSleep'")).toEqual([]), 20_000);
  });

  test('lost connections, busy or idle, are ordinary errors and are replaced', async () => {
    const failed = getRejection(rows('SELECT pg_sleep(600)'));
    await rows('SELECT 1');
    await vi.waitFor(async () => expect(await findSessions("wait_event = 'PgSleep'")).toHaveLength(1), 20_000);
    for (const { pid } of await findSessions("application_name LIKE '%sqlTool'")) {
      await admin.query('SELECT pg_terminate_backend($1, 20000)', [pid]);
    }
    expect(await failed).not.toBeInstanceOf(ToolError);
    expect(await rows('SELECT 1 AS a')).toEqual([{ a: 1 }]);
  });

  test('a missing database is not reported as a mistake in the query', async () => {
    const missing = sqlTool({ connectionString: connectionString.replace(database, 'absent') });
    expect((await getRejection(callTool(missing, { sql: 'SELECT 1' }))).code).toBe('3D000');
  });

  test('an idle pool does not keep a process alive', async () => {
    const { stdout } = await runProgram(`
      import { sqlTool } from 'durable-ptc';
      await sqlTool({ connectionString: ${JSON.stringify(connectionString)} }).description();
      console.log(process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind)).length);`);
    expect(stdout).toBe('0');
  });

  test('a missing connection string is refused at once', () => {
    expect(() => sqlTool({ connectionString: undefined })).toThrow('Is its environment variable set?');
  });
});

describe('the description', () => {
  test('lists tables, columns, types, keys and comments', async () => {
    const description = await sqlTool({ connectionString, description: 'The ledger.' }).description();
    expect(description).toMatch(/^The ledger\./);
    expect(description).toContain(`TABLE books."Entry"
  account integer
  FOREIGN KEY (account) REFERENCES account(id)
TABLE account -- One for each customer
  id integer NOT NULL
  balance numeric(12,2) NOT NULL -- In pounds
  state state ENUM ('open', 'shut')
  PRIMARY KEY (id)`);
  });

  test.each([{ schemas: ['books'] }, { tables: ['books.Entry'] }])('is narrowed by %j', async (selection) => {
    const description = await sqlTool({ connectionString, ...selection }).description();
    expect(description.match(/^TABLE .*/gm)).toEqual(['TABLE books."Entry"']);
  });

  test('refuses a table that does not exist', async () => {
    await expect(sqlTool({ connectionString, tables: ['acount'] }).description()).rejects.toThrow('"acount"');
  });
});

test('computes the known totals of the invoices in the Chinook sample database', async ({ skip }) => {
  const file = '../shared/data/chinook/invoice.csv';
  skip(!existsSync(file), `${file} is absent`);
  await owner.query(
    `CREATE TABLE invoice AS SELECT f[2]::int AS customer, f[4] AS country, f[5]::numeric(10, 2) AS total
     FROM unnest($1::text[]) line, string_to_array(line, ',') f`,
    [readFileSync(file, 'utf8').trim().split(/\r?\n/).slice(1)],
  );
  const top = (by, count) => rows(`SELECT ${by}, sum(total) FROM invoice GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ${count}`);
  expect(await rows('SELECT count(*), sum(total) FROM invoice')).toEqual([{ count: 412, sum: '2328.60' }]);
  expect(await top('country', 1)).toEqual([{ country: 'USA', sum: '523.06' }]);
  expect((await top('customer', 5)).map(Object.values).join(' ')).toBe('6,49.62 26,47.62 57,46.62 45,45.62 46,45.62');
});
