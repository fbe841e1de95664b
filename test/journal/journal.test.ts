import { readdirSync } from 'node:fs';
import { createClient, ToolError } from 'durable-ptc';
import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { z } from 'zod';
import { freshEndpoints, jobWith, query, testHarness, unique } from '../support/harness.js';
import { toolWith } from '../support/tools.js';

const MIGRATION_COUNT = readdirSync('src/journal/migrations').length;
const connectAndClose = (endpoints) =>
  createClient({ jobs: [jobWith({})] }, { endpoints }).then((client) => client.close());
const withUrlParts = (endpoints, parts) => ({
  ...endpoints,
  databaseUrl: Object.assign(new URL(endpoints.databaseUrl), parts).href,
});

test('clients that start together create the schema once, and leave the public schema empty', async () => {
  const { endpoints } = await freshEndpoints();

  await Promise.all(Array.from({ length: 8 }, () => connectAndClose(endpoints)));

  const sql = (text) => query(endpoints.databaseUrl, text);
  expect(await sql('select from durable_ptc._migrations')).toHaveLength(MIGRATION_COUNT);
  expect(await sql(`select from pg_class where relnamespace = 'public'::regnamespace`)).toEqual([]);
});

test('a journal from a later release is refused', async () => {
  const { endpoints } = await freshEndpoints();
  await connectAndClose(endpoints);
  await query(endpoints.databaseUrl, 'insert into durable_ptc._migrations values ($1)', [MIGRATION_COUNT + 1]);
  await expect(connectAndClose(endpoints)).rejects.toThrow(/Upgrade durable-ptc/);
});

test('a role that cannot create the schema gets a clear error, and works once it owns the schema', async () => {
  const { endpoints } = await freshEndpoints();
  const username = unique('role').replace('-', '_');
  await query(endpoints.databaseUrl, `create role ${username} login password 'password'`);
  const asRole = withUrlParts(endpoints, { username, password: 'password' });

  await expect(connectAndClose(asRole)).rejects.toThrow(/permission denied.*create schema durable_ptc authorization/);

  await query(endpoints.databaseUrl, `create schema durable_ptc authorization ${username}`);
  await connectAndClose(asRole);
  expect(await query(asRole.databaseUrl, 'select from durable_ptc.runs')).toEqual([]);
});

test('a database whose encoding cannot store all text is refused', async () => {
  const name = unique('latin').replace('-', '_');
  await query(inject('databaseUrl'), `create database ${name} encoding 'LATIN1' locale 'C' template template0`);
  const endpoints = { databaseUrl: inject('databaseUrl'), temporal: { address: inject('temporalAddress') } };
  await expect(connectAndClose(withUrlParts(endpoints, { pathname: name }))).rejects.toThrow(/LATIN1.*UTF8/);
});

test('the public views show a run and its calls', async () => {
  const run = ({ n }) => (n > 0 ? { n } : Promise.reject(new ToolError('Too small.')));
  const job = jobWith({ tools: [toolWith({ run })], output: z.object({ sum: z.number() }) });
  const code = `await double({'n': 1}), await double({'n': 0}), await submit_result({'sum': 2})`;
  const { client, sql } = await testHarness({ jobs: [job] }, { model: [{ code }] });

  const { id, usage } = await client.run('job', { month: 'May' });

  expect(
    await sql(`select *, output ->> 'sum' as sum from durable_ptc.runs where input ->> 'month' = 'May'`),
  ).toMatchObject([
    { id, job: 'job', status: 'completed', sum: '2', text: 'Done.', error: null, ended_at: expect.any(Date) },
  ]);
  expect((await sql('select cost_usd from durable_ptc.runs'))[0].cost_usd).toBeCloseTo(usage.costUsd, 8);
  expect(await sql('select * from durable_ptc.calls order by settled_at')).toMatchObject([
    {
      id: `${id}#1`,
      run_id: id,
      tool: 'double',
      input: { n: 1 },
      direct: false,
      state: 'succeeded',
      result: '{"n":1}',
    },
    { id: `${id}#2`, state: 'declined', result: 'Error: Too small.' },
    { id: `${id}#3`, tool: 'submit_result' },
  ]);
});

test('any text survives the journal, as input, prompt, call, result, error and output', async () => {
  const awkward = ['\0', '\ud800', '\udfff', '\\u0000', '\\', '"', "'", '$1', '\r\n', '\u2028', '😀', '\ufeff'];
  const unit = fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: 'binary', maxLength: 2 }));
  const texts = [
    '{"b":1, "2":2, "a":9007199254740993, "b":1.10}',
    awkward.join(' '),
    ...fc.sample(fc.string({ unit }), { seed: 1, numRuns: 100 }),
  ];
  const all = texts.join('');
  const input = z.object({ text: z.string() });
  const tools = [
    toolWith({ name: 'echo', input, run: ({ text }) => text }),
    toolWith({ name: 'post', input, effect: 'once', key: ({ text }) => text, run: ({ text }) => text }),
    toolWith({ name: 'fail', input, attempts: 1, run: ({ text }) => Promise.reject(new Error(text)) }),
  ];
  const output = z.object({ texts: z.array(z.string()), posted: z.string() });
  const job = jobWith({ tools, output, prompt: (given) => JSON.stringify(given.texts) + given.texts.join('') });
  const code = `import asyncio, json
texts = json.loads(bytes.fromhex('${Buffer.from(JSON.stringify(texts)).toString('hex')}'))
whole = {'text': ''.join(texts)}
await fail(whole)
await submit_result({'texts': await asyncio.gather(*[echo({'text': text}) for text in texts]), 'posted': await post(whole)})`;
  const { client, sql } = await testHarness({ jobs: [job] }, { model: [{ code }, { text: ({ prompt }) => prompt }] });

  const run = await client.run('job', { texts });

  expect(run).toMatchObject({
    output: { texts, posted: all },
    text: JSON.stringify(texts) + all,
    failures: [{ error: all }],
  });
  expect(await sql('select input from durable_ptc.runs')).toEqual([{ input: { texts } }]);
  const echoes = await sql(`select input, result from durable_ptc.calls where tool = 'echo'`);
  expect(echoes.map(({ result }) => result).sort()).toEqual(texts.toSorted());
  expect(echoes.filter(({ input, result }) => input.text !== result)).toEqual([]);
});
