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

// Closed to other users, with spaces and a quote, and too long for a socket's path.
const root = realpathSync(mkdtempSync(join(tmpdir(), 'durable-ptc-embedded-')));
const directory = join(root, `the auditor's ${'long '.repeat(25)}project`, '.durable-ptc');

const opened: Services[] = [];
const children: ChildProcess[] = [];

afterEach(async () => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
  await Promise.all(opened.splice(0).map((services) => services.release()));
  await eventually(() => expect(processes()).toEqual([]));
});
afterAll(() => rmSync(root, { recursive: true }));

const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

async function open(folder = directory) {
  const services = await openServices({ directory: folder });
  opened.push(services);
  return services;
}

/** Another command that uses the services, in a process group of its own as a shell would start it. */
async function command() {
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

/** The processes that serve this file's folder. */
function processes(part = '') {
  const ports = join(directory, 'ports');
  const temporal = existsSync(ports) && `--ui-port=${readFileSync(ports, 'utf8').trim().split(' ')[2]} `;
  return execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => (line.includes(root) || (temporal && line.includes(temporal))) && line.includes(part));
}

function pidOf(part: string) {
  const lines = processes(part).filter((line) => !line.includes('/bin/sh'));
  expect(lines).toHaveLength(1);
  return Number.parseInt(lines[0] ?? '', 10);
}

const PARTS = { PostgreSQL: 'postgres -D', Temporal: 'start-dev', 'the supervisor': 'supervisor.js' };

async function sql(url: string, text: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function withTemporal<T>({ temporalAddress }: Services, use: (client: Client) => Promise<T>) {
  const connection = await Connection.connect({ address: temporalAddress, connectTimeout: 500 });
  return use(new Client({ connection })).finally(() => connection.close());
}

/** Writes to both servers, and returns a check that both still have it. */
async function remember(services: Services) {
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
  const [first, ...others] = await Promise.all([command(), command(), command()]);
  for (const { services } of others) expect(services).toEqual(first.services);
  for (const part of Object.values(PARTS)) expect(pidOf(part)).toBeGreaterThan(0);
  expect(hasJournal(directory)).toBe(true);
});

test('the services are private and durable', async () => {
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
  const recall = await remember(second);
  await second.release();
  expect(processes().filter((line) => !line.includes('supervisor.js'))).toEqual([]);
  await recall(await open());
});

test('a command that starts while the services stop gets working ones', async () => {
  const first = await open();
  const recall = await remember(first);
  const [, second] = await Promise.all([first.release(), open()]);
  await recall(second);
});

test.each(Object.entries(PARTS))('after kill -9 of %s, the same addresses have the same data', async (_, part) => {
  const services = await open();
  const recall = await remember(services);
  const killed = pidOf(part);
  process.kill(killed, 'SIGKILL');
  await eventually(() => expect(pidOf(part)).not.toBe(killed));
  await eventually(() => recall(services));
});

test('Ctrl-C leaves the services to a command that drains, and they stop when it is killed', async () => {
  const { child, services } = await command();
  const before = Object.values(PARTS).map(pidOf);
  process.kill(-Number(child.pid), 'SIGINT');
  await once(child.stdout, 'data');
  await remember(services);
  expect(Object.values(PARTS).map(pidOf)).toEqual(before);
  child.kill('SIGKILL');
  await eventually(() => expect(processes()).toEqual([]));
});

test('after kill -9 of everything the data is there, and a process that took an old pid is left alone', async () => {
  const { child, services } = await command();
  const recall = await remember(services);
  const pids = [Number(child.pid), ...Object.values(PARTS).map(pidOf)];
  // Frozen first, so that none of them sees another end and tidies up.
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of pids) process.kill(pid, signal);
  await eventually(() => expect(processes()).toEqual([]));

  const lock = join(directory, 'postgres', 'postmaster.pid');
  const stranger = spawn('sleep', ['600'], { uid: statSync(lock).uid });
  children.push(stranger);
  writeFileSync(lock, readFileSync(lock, 'utf8').replace(/^\d+/, String(stranger.pid)));
  await recall(await open());
  expect([stranger.exitCode, stranger.signalCode]).toEqual([null, null]);
});

test('a port that another program has taken since the last start is given up', async () => {
  const first = await open();
  const recall = await remember(first);
  await first.release();
  const squatter = createServer().listen(Number(new URL(first.databaseUrl).port), '127.0.0.1');
  await once(squatter, 'listening');
  await recall(await open().finally(() => squatter.close()));
});

test('a server that cannot start gives its own reason, and nothing is left running', async () => {
  await (await open()).release();
  const overrides = join(directory, 'postgres', 'postgresql.auto.conf');
  writeFileSync(overrides, 'no_such_setting = 1\n');
  await expect(open().finally(() => writeFileSync(overrides, ''))).rejects.toMatchObject({
    name: 'EmbeddedError',
    message: expect.stringMatching(/^PostgreSQL did not start.*no_such_setting/s),
  });
  expect(processes('start-dev')).toEqual([]);
});

test('what an interrupted first start left behind is replaced', async () => {
  const folder = join(root, 'interrupted');
  mkdirSync(join(folder, 'postgres.new', 'data-x'), { recursive: true });
  mkdirSync(join(folder, 'temporal'));
  for (const file of ['postgres.new/data-x/PG_VERSION', 'temporal/unfinished', 'temporal/history.db']) {
    writeFileSync(join(folder, file), '1');
  }
  expect(hasJournal(folder)).toBe(false);
  const services = await open(folder);
  await (await remember(services))(services);
});

test('a folder that cannot be made is refused by name', async () => {
  writeFileSync(join(root, 'file'), '');
  await expect(open(join(root, 'file'))).rejects.toThrow(`Cannot keep data in ${join(root, 'file')}`);
});
