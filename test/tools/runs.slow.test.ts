import { mcpTools, sqlTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { freshEndpoints, jobWith, query, testHarness } from '../support/harness.js';

test('a script queries a database through sqlTool, and cannot write to it', async () => {
  const { databaseUrl } = (await freshEndpoints()).endpoints;
  await query(databaseUrl, 'create table sale (amount numeric); insert into sale values (0.1), (0.2)');
  const code = `print(await query_database({'sql': 'select sum(amount) from sale'}))
print(await query_database({'sql': 'delete from sale'}))`;
  const jobs = [jobWith({ tools: [sqlTool({ connectionString: databaseUrl })] })];
  const { client, api } = await testHarness({ jobs }, { model: [{ code }], keepBodies: true });

  expect(await client.run('job')).toMatchObject({
    status: 'completed',
    text: expect.stringMatching(/"sum":"?0\.3"?\}.*\nError: /),
    calls: { total: 2, declined: 1 },
  });
  expect(api.requests[0].body.tools[1].description).toMatch(/sale.*amount/s);
  expect(await query(databaseUrl, 'select from sale')).toHaveLength(2);
});

test.for([
  ['gives up', [], 'incomplete'],
  ['narrows the query', ['select count(*) from generate_series(1, 5)'], 'completed'],
])('if a result is too large and Claude %s, the run says so', async ([, laterQueries, status]) => {
  const { databaseUrl } = (await freshEndpoints()).endpoints;
  const queries = ['select * from generate_series(1, 5)', ...laterQueries];
  const model = queries.map((sql) => ({ code: `print(await query_database({'sql': '${sql}'}))` }));
  const jobs = [jobWith({ tools: [sqlTool({ connectionString: databaseUrl, maxRows: 2 })] })];
  const { client } = await testHarness({ jobs }, { model });

  expect(await client.run('job')).toMatchObject({ status, calls: { declined: 1 } });
});

test("a script calls an MCP server's tools, and its writes wait for approval", async () => {
  const server = {
    command: process.execPath,
    args: ['node_modules/@modelcontextprotocol/server-everything/dist/index.js'],
  };
  const tools = await mcpTools(server, { tools: { 'get-sum': { effect: 'read' } } });
  const code = `print(await get_sum({'a': 2, 'b': 3}), await echo({'message': 'hello'}))`;
  const { client } = await testHarness({ jobs: [jobWith({ tools })] }, { model: [{ code }] });

  const { id, waiting } = await client.run('job', {}, { until: 'waiting' });
  expect(waiting).toMatchObject([{ tool: 'echo', reason: 'approval' }]);
  await client.approve(id);

  expect(await client.wait(id)).toMatchObject({ status: 'completed', text: expect.stringMatching(/5.*hello/) });
});
