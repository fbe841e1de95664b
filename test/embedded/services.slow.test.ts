import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { hasJournal, openServices, type Services } from '../../src/embedded/services.js';

// The path is private to this user, contains spaces and a quote, and is too long for a Unix socket.
const root = realpathSync(mkdtempSync(join(tmpdir(), 'durable-ptc-embedded-')));
const directory = join(root, `the auditor's ${'long '.repeat(25)}project`, '.durable-ptc');

const opened: Services[] = [];
const children: ChildProcess[] = [];

afterEach(async () => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
  await Promise.all(opened.splice(0).map((services) => services.release()));
  await eventually(() => expect(listProcesses()).toEqual([]));
});
afterAll(() => rmSync(root, { recursive: true }));

const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

async function open(folder = directory) {
  const services = await openServices({ directory: folder });
  opened.push(services);
  return services;
}

/** Starts another command that uses the services. It gets its own process group, as it would from a shell. */
async function startCommand() {
  const script = `
    import { openServices } from '${new URL('../../dist/embedded/services.js', import.meta.url)}';
    const services = await openServices({ directory: process.env.FOLDER });
    process.on('SIGINT', () => console.log('draining'));
    process.stdin.resume();
    console.log(JSON.stringify(services));`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
    env: { ...process.env, FOLDER: directory },
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  children.push(child);
  const [line] = await once(child.stdout, 'data');
  return { child, services: JSON.parse(line) };
}

/** Returns the `ps` lines of the processes that serve the test folder and whose command line contains `pattern`. */
function listProcesses(pattern = '') {
  const ports = join(directory, 'ports');
  const uiPortFlag = existsSync(ports) && `--ui-port=${readFileSync(ports, 'utf8').trim().split(' ')[2]} `;
  return execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => (line.includes(root) || (uiPortFlag && line.includes(uiPortFlag))) && line.includes(pattern));
}

function findPid(pattern: string) {
  const lines = listProcesses(pattern).filter((line) => !line.includes('/bin/sh'));
  expect(lines).toHaveLength(1);
  return Number.parseInt(lines[0] ?? '', 10);
}

const PROCESS_PATTERNS = { PostgreSQL: 'postgres -D', Temporal: 'start-dev', 'the supervisor': 'supervisor.js' };

async function sql(url: string, text: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function withTemporal<T>({ temporalAddress }: Services, use: (client: Client) => Promise<T>) {
  const connection = await Connection.connect({ address: temporalAddress, connectTimeout: 500 });
  return use(new Client({ connection })).finally(() => connection.close());
}

/** Writes to both servers, and returns a function that asserts that both still have the data. */
async function writeTestData(services: Services) {
  const id = `t${crypto.randomUUID().slice(0, 8)}`;
  await sql(services.databaseUrl, `create table ${id} as select 'é€😀' as word`);
  await withTemporal(services, (client) => client.workflow.start('any', { workflowId: id, taskQueue: 'none' }));
  return async (later: Services) => {
    expect(await sql(later.databaseUrl, `select word from ${id}`)).toEqual([{ word: 'é€😀' }]);
    const { status } = await withTemporal(later, (client) => client.workflow.getHandle(id).describe());
    expect(status.name).toBe('RUNNING');
  };
}

test('commands that start at the same moment share one set of services', async () => {
  expect(hasJournal(directory)).toBe(false);
  const [first, ...others] = await Promise.all([startCommand(), startCommand(), startCommand()]);
  for (const { services } of others) expect(services).toEqual(first.services);
  for (const pattern of Object.values(PROCESS_PATTERNS)) expect(findPid(pattern)).toBeGreaterThan(0);
  expect(hasJournal(directory)).toBe(true);
});

test('the services are closed to other users, and PostgreSQL syncs to disk', async () => {
  const { databaseUrl, uiUrl } = await open();
  expect(statSync(directory).mode & 0o777).toBe(0o700);
  expect(statSync(root).mode & 0o777).toBe(0o700);
  expect(readFileSync(join(directory, '.gitignore'), 'utf8')).toBe('*\n');
  await expect(sql(databaseUrl.replace(/:\w+@/, ':wrong@'), 'select 1')).rejects.toThrow('password authentication');
  const settings = await sql(databaseUrl, 'select name, setting from pg_settings');
  expect(Object.fromEntries(settings.map(({ name, setting }) => [name, setting]))).toMatchObject({
    fsync: 'on',
    server_encoding: 'UTF8',
    listen_addresses: '127.0.0.1',
  });
  await eventually(async () => expect((await fetch(uiUrl)).status).toBe(200));
});

test('the last release stops the services, and the next start has their data', async () => {
  const [first, second] = [await open(), await open()];
  await first.release();
  const expectTestData = await writeTestData(second);
  await second.release();
  expect(listProcesses().filter((line) => !line.includes('supervisor.js'))).toEqual([]);
  await expectTestData(await open());
});

test('a command that starts while the services are stopping gets working services', async () => {
  const first = await open();
  const expectTestData = await writeTestData(first);
  const [, second] = await Promise.all([first.release(), open()]);
  await expectTestData(second);
});

test.each(Object.entries(PROCESS_PATTERNS))(
  'after kill -9 of %s, the same addresses have the same data',
  async (_, pattern) => {
    const services = await open();
    const expectTestData = await writeTestData(services);
    const killed = findPid(pattern);
    process.kill(killed, 'SIGKILL');
    await eventually(() => expect(findPid(pattern)).not.toBe(killed));
    await eventually(() => expectTestData(services));
  },
);

test('the services keep running after Ctrl-C while the command drains, and stop when it is killed', async () => {
  const { child, services } = await startCommand();
  const before = Object.values(PROCESS_PATTERNS).map(findPid);
  process.kill(-Number(child.pid), 'SIGINT');
  await once(child.stdout, 'data');
  await writeTestData(services);
  expect(Object.values(PROCESS_PATTERNS).map(findPid)).toEqual(before);
  child.kill('SIGKILL');
  await eventually(() => expect(listProcesses()).toEqual([]));
});

test('the data survives kill -9 of every process, and a process that reuses an old pid is left alone', async () => {
  const { child, services } = await startCommand();
  const expectTestData = await writeTestData(services);
  const pids = [Number(child.pid), ...Object.values(PROCESS_PATTERNS).map(findPid)];
  // The processes are suspended first, so that none of them sees another exit and cleans up.
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of pids) process.kill(pid, signal);
  await eventually(() => expect(listProcesses()).toEqual([]));

  const lock = join(directory, 'postgres', 'postmaster.pid');
  const unrelated = spawn('sleep', ['600'], { uid: statSync(lock).uid });
  children.push(unrelated);
  writeFileSync(lock, readFileSync(lock, 'utf8').replace(/^\d+/, String(unrelated.pid)));
  await expectTestData(await open());
  expect([unrelated.exitCode, unrelated.signalCode]).toEqual([null, null]);
});

test('a port that another program has taken since the last start is replaced', async () => {
  const first = await open();
  const expectTestData = await writeTestData(first);
  await first.release();
  const otherProgram = createServer().listen(Number(new URL(first.databaseUrl).port), '127.0.0.1');
  await once(otherProgram, 'listening');
  await expectTestData(await open().finally(() => otherProgram.close()));
});

test('the error for a server that cannot start quotes its log, and nothing is left running', async () => {
  await (await open()).release();
  const overrides = join(directory, 'postgres', 'postgresql.auto.conf');
  writeFileSync(overrides, 'no_such_setting = 1\n');
  await expect(open().finally(() => writeFileSync(overrides, ''))).rejects.toMatchObject({
    name: 'EmbeddedError',
    message: expect.stringMatching(/^PostgreSQL did not start.*no_such_setting/s),
  });
  expect(listProcesses('start-dev')).toEqual([]);
});

test('files left by an interrupted first start are replaced', async () => {
  const folder = join(root, 'interrupted');
  mkdirSync(join(folder, 'postgres.new', 'data-x'), { recursive: true });
  mkdirSync(join(folder, 'temporal'));
  for (const file of ['postgres.new/data-x/PG_VERSION', 'temporal/unfinished', 'temporal/history.db']) {
    writeFileSync(join(folder, file), '1');
  }
  expect(hasJournal(folder)).toBe(false);
  const services = await open(folder);
  const expectTestData = await writeTestData(services);
  await expectTestData(services);
});

test('the error for a folder that cannot be created names the folder', async () => {
  writeFileSync(join(root, 'file'), '');
  await expect(open(join(root, 'file'))).rejects.toThrow(`Cannot keep data in ${join(root, 'file')}`);
});
