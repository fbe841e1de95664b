import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { defineJob, mcpTools, ServiceError, ToolError } from 'durable-ptc';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { buildPlan } from '../../src/model/plan.js';
import { callTool, getRejection, runProgram } from './calls.js';

const command = process.execPath;
const everything = { command, args: ['node_modules/@modelcontextprotocol/server-everything/dist/index.js'] };
const schema = {
  type: 'object',
  properties: {
    size: { type: 'integer', default: 10 },
    pair: { type: 'array', prefixItems: [{ $ref: '#/$defs/code' }, { type: 'number' }], items: false },
  },
  dependentRequired: { size: ['pair'] },
  $defs: { code: { type: 'string', pattern: '^[A-Z]+$' } },
};
const edgeCaseServer = {
  command,
  args: ['test/tools/edge-case-server.js'],
  env: { MIRROR_SCHEMA: JSON.stringify(schema) },
};

const loadTools = async (server, options?) =>
  Object.fromEntries((await mcpTools(server, options)).map((tool) => [tool.name, tool]));
const toApiTools = async (tools) =>
  (await buildPlan(defineJob({ name: 'job', model: 'claude-opus-5-5', prompt: 'Go.', tools }))).tools.slice(1);

describe('the reference server, over stdio', () => {
  let tools;
  beforeAll(async () => {
    tools = await loadTools(everything, {
      tools: { 'get-sum': { effect: 'read', timeout: '5s' }, 'get-tiny-image': { callers: 'direct' } },
    });
  });

  test('a tool is a write that needs approval, though the server hints that it only reads', () => {
    expect(tools.echo).toMatchObject({ effect: 'once', approval: true });
    expect(tools.get_sum).toMatchObject({ effect: 'read', timeout: '5s' });
    expect(tools.get_sum.approval).toBeUndefined();
  });

  test('a write is keyed by its run and its input', () => {
    const key = (input, runId) => tools.echo.key(input, { runId });
    expect(key({ a: 1, b: 2 }, 'x')).toBe(key({ b: 2, a: 1 }, 'x'));
    expect(new Set([key({ a: 1 }, 'x'), key({ a: 2 }, 'x'), key({ a: 1 }, 'y')]).size).toBe(3);
  });

  test('all of its tools make a valid job, and text comes back as text', async () => {
    expect(await toApiTools(Object.values(tools))).toHaveLength(Object.keys(tools).length);
    expect(await callTool(tools.get_sum, { a: 2, b: 3 })).toBe('The sum of 2 and 3 is 5.');
  });

  test('structured output is described, checked and returned', async () => {
    const tool = tools.get_structured_content;
    expect(tool.output.parse(await callTool(tool, { location: 'Chicago' }))).toHaveProperty('temperature');
    expect(tool.output.safeParse({}).success).toBe(false);
    expect((await toApiTools([tool]))[0].description).toContain('"humidity"');
  });

  test('an image is a block for Claude, and JSON for a script', async () => {
    const { blocks } = await callTool(tools.get_tiny_image, {});
    expect(blocks[1]).toMatchObject({ type: 'image', source: { media_type: 'image/png' } });
    const parts = await callTool(tools.get_annotated_message, { messageType: 'success', includeImage: true });
    expect(parts[1]).toMatchObject({ type: 'image', data: blocks[1].source.data });
  });
});

describe('the reference server, over HTTP', () => {
  const sessions = new Map();
  const headers = { authorization: 'Bearer test' };
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== headers.authorization) return response.writeHead(401).end();
    const id = request.headers['mcp-session-id'] ?? randomUUID();
    if (!request.headers['mcp-session-id']) {
      sessions.set(id, new StreamableHTTPServerTransport({ sessionIdGenerator: () => id }));
      await createEverything().server.connect(sessions.get(id));
    }
    return sessions.has(id) ? sessions.get(id).handleRequest(request, response) : response.writeHead(404).end();
  });
  let url;
  beforeAll(async () => {
    await once(http.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${http.address().port}/mcp?key=secret`;
  });
  afterAll(() => void http.close().closeAllConnections());

  test('the client reconnects to a server that has lost its sessions', async () => {
    const { demo_echo } = await loadTools({ url, headers }, { prefix: 'demo_', only: ['echo'] });
    expect(await callTool(demo_echo, { message: 'one' })).toBe('Echo: one');
    sessions.clear();
    expect(await callTool(demo_echo, { message: 'two' })).toBe('Echo: two');
  });

  test('a connection error names the server, but not the rest of its URL', async () => {
    const error = await getRejection(mcpTools({ url }));
    expect(error).toBeInstanceOf(ServiceError);
    expect(error.message).toContain(new URL(url).origin);
    expect(error.message).not.toContain('secret');
  });

  test('the connection does not keep a process alive', async () => {
    const ended = await runProgram(`
      import { mcpTools } from 'durable-ptc';
      console.log((await mcpTools(${JSON.stringify({ url, headers })}, { only: ['echo'] })).length);`);
    expect(ended).toMatchObject({ stdout: '1', status: 0 });
  });
});

describe('a server with edge cases', () => {
  let tools;
  beforeAll(async () => {
    tools = await loadTools(edgeCaseServer, { tools: { '2fa-check': { name: 'second_factor' } } });
  });

  test('every page is listed, under names that Python can call', () => {
    expect(Object.keys(tools).join(' ')).toBe('mirror pid fail crash hang import_ _2fa_check second_factor tree');
  });

  test('Claude sees the schema as it is, and the server gets the arguments as they are', async () => {
    expect((await toApiTools([tools.mirror]))[0].input_schema).toEqual(schema);
    expect(await callTool(tools.mirror, { pair: ['A', 1], extra: null })).toBe('{"pair":["A",1],"extra":null}');
  });

  test.each([{ pair: ['a', 1] }, { pair: ['A', 1, 2] }, { size: 1 }, []])('%j is refused by the schema', (input) => {
    expect(tools.mirror.input.safeParse(input).success).toBe(false);
  });

  test('a tool with a recursive input can only be called directly, since the API refuses it from code', () => {
    expect([tools.tree.callers, tools.mirror.callers]).toEqual(['direct', 'code']);
  });

  test.each([
    [{}, {}, false],
    [{}, { code: -32602 }, false],
    [{ errorsChangeNothing: true }, {}, true],
    [{ effect: 'read' }, {}, false],
    [{ effect: 'read' }, { code: -32602 }, true],
    [{ effect: 'read', errorsChangeNothing: true }, {}, true],
  ])('with %j, whether the error %j becomes a ToolError is %s', async (overrides, input, isToolError) => {
    const { fail } = await loadTools(edgeCaseServer, { only: ['fail'], tools: { fail: overrides } });
    const error = await getRejection(callTool(fail, input));
    expect(error.message).toContain('No such invoice');
    expect(error instanceof ToolError).toBe(isToolError);
  });

  test('an abort ends a call', async () => {
    expect((await getRejection(callTool(tools.hang, {}, AbortSignal.timeout(50)))).name).toBe('TimeoutError');
  });

  test('a server that crashed is restarted once for the calls that follow', async () => {
    const before = await callTool(tools.pid, {});
    expect(await getRejection(callTool(tools.crash, {}))).not.toBeInstanceOf(ToolError);
    const [first, second] = await Promise.all([callTool(tools.pid, {}), callTool(tools.pid, {})]);
    expect(first).not.toBe(before);
    expect(second).toBe(first);
  });

  test.each([
    ['ends by itself', '', 0],
    ['is killed', "process.kill(process.pid, 'SIGKILL')", null],
  ])('the server exits when its parent %s', async (_, lastStatement, status) => {
    const ended = await runProgram(`
      import { mcpTools } from 'durable-ptc';
      const [tool] = await mcpTools(${JSON.stringify(edgeCaseServer)}, { only: ['pid'] });
      console.log(await tool.run({}, { signal: new AbortController().signal }));
      ${lastStatement}`);
    expect(ended).toMatchObject({ stdout: expect.stringMatching(/^\d+$/), status });
  });

  test.each([
    [edgeCaseServer, {}, '"2fa.check" and "2fa-check"'],
    [edgeCaseServer, { tools: { miror: { effect: 'read' } } }, 'no tool "miror". Its tools are: mirror'],
    [{ command: 'durable-ptc-no-such-program' }, {}, 'Check that its command runs'],
    [{ url: 'nonsense' }, {}, 'url: Invalid URL'],
  ])('a configuration mistake is reported (%#)', async (server, options, message) => {
    await expect(mcpTools(server, options)).rejects.toThrow(message);
  });
});
