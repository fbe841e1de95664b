import { defineConfig, defineTool, UsageError } from 'durable-ptc';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith } from '../support/harness.js';

const toolWith = (fields?) =>
  defineTool({ name: 'look', description: 'Looks.', input: z.object({}), effect: 'read', run: () => 1, ...fields });
const Tree = z.object({
  get children() {
    return z.array(Tree);
  },
});
const write = { effect: 'once', key: () => 'key' };
const CODE = ['code_execution_20260120'];

function refusal(define) {
  try {
    define();
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError);
    return error.message;
  }
  return 'accepted';
}

describe('a tool is refused, with its name and the way out', () => {
  test.for([
    ['a hyphen', { name: 'get-user' }, /"get-user" has a name that Python cannot call. Use letters/],
    ['a leading digit', { name: '2fa' }, /"2fa" has a name that Python cannot call/],
    ['a keyword', { name: 'import' }, /"import" has a name that Python cannot call/],
    ['a line break', { name: 'look\n' }, /"look\\n" has a name that Python cannot call/],
    ['a long name', { name: 'a'.repeat(65) }, /needs a name of 1 to 64/],
    ['a space in a direct name', { name: 'a b', callers: 'direct' }, /"a b" needs a name of 1 to 64/],
    ['a name of ours', { name: 'submit_result' }, /"submit_result" .* Rename it/],
    ['a name that scripts need', { name: 'json' }, /"json" .* Rename it/],
    ['strict', { strict: true }, /"look" .* cannot be strict. Remove it/],
    ['no effect', { effect: undefined }, /"look" .* effect: .*"read"/],
    ['no description', { description: '' }, /"look" .* description/],
    ['a misspelt field', { timeOut: 5 }, /"look" .* "timeOut"/],
    ['a JSON schema as input', { input: { type: 'object' } }, /"look" .* input: expected a zod 4 schema/],
    ['an input that is no object', { input: z.string() }, /"look" must be an object. Wrap it/],
    ['an input that JSON cannot hold', { input: z.object({ at: z.date() }) }, /"look" .* Use JSON's own types/],
    ['an output that JSON cannot hold', { output: z.set(z.string()) }, /"look" .* Use JSON's own types/],
    ['no run', { run: undefined }, /"look" needs either `run` or `runBulk`/],
    ['both runs', { runBulk: () => [] }, /"look" needs either `run` or `runBulk`/],
    ['a bulk size with no bulk', { bulkSize: 5 }, /"look" has a `bulkSize`, which needs `runBulk`/],
    ['a write with no key', { effect: 'once' }, /"look" is a write, so it needs a `key`/],
    ['a read with a key', { key: () => 'key' }, /"look" .* change its `effect`/],
    ['a bulk write', { ...write, run: undefined, runBulk: () => [] }, /"look" .* only reads can have `runBulk`/],
    ['a timeout in words', { timeout: 'soon' }, /"look" is "soon". Give milliseconds/],
    ['a timeout of zero', { timeout: 0 }, /"look" is 0. Give milliseconds above zero/],
    ['no attempts', { attempts: 0 }, /"look" .* attempts/],
  ])('for %s', ([, fields, message]) => {
    expect(refusal(() => toolWith(fields))).toMatch(message);
  });
});

describe('a job is refused, with its name and the way out', () => {
  const params = (values) => ({ tools: [toolWith()], params: values });
  const serverTool = (tool) => params({ tools: [tool] });

  test.for([
    ['two tools of one name', { tools: [toolWith(), toolWith()] }, /two tools named "look". Rename one/],
    ['a server tool of the same name', serverTool({ type: 'web_search_20250305', name: 'look' }), /two tools named/],
    ['a recursive input', { tools: [toolWith({ input: Tree })] }, /"look" has a recursive input.*callers: 'direct'/],
    ['Haiku 4.5', { model: 'claude-haiku-4-5-20251001' }, /cannot call tools from code.*execution: 'local'/],
    ['an output that is no object', { output: z.array(z.string()) }, /must be an object. Wrap it/],
    ['a list in place of a tool', { tools: [[toolWith()]] }, /tools\[0\]: expected a tool.*spread/],
    ['a promise in place of a tool', { tools: [Promise.resolve([])] }, /tools\[0\]: expected a tool.*await/],
    ['a limit without end', { limits: { calls: Infinity } }, /limits\.calls/],
    ['a duration in words', { limits: { duration: 'long' } }, /"long". Give milliseconds/],
    ['temperature', params({ temperature: 0 }), /temperature is refused by current models. Remove it/],
    ['top_p', params({ top_p: 1 }), /top_p is refused/],
    ['top_k', params({ top_k: 1 }), /top_k is refused/],
    ['a container', params({ container: 'mine' }), /container is set by durable-ptc/],
    ['messages', params({ messages: [] }), /Use the job's `prompt`/],
    ['max_tokens as text', params({ max_tokens: '100' }), /params\.max_tokens/],
    ['server tools that are no list', params({ tools: {} }), /params\.tools/],
    ['an output format', params({ output_config: { format: {} } }), /Give the job an `output` schema/],
    ['serial calls', params({ tool_choice: { type: 'auto', disable_parallel_tool_use: true } }), /`concurrency`/],
    ['a forced tool for code', params({ tool_choice: { type: 'tool', name: 'look' } }), /"look".*callers: 'both'/],
    ['a forced tool that it lacks', params({ tool_choice: { type: 'tool', name: 'lok' } }), /"lok".*: look/],
    ['a strict server tool', serverTool({ type: 'web_search_20250305', name: 'web', strict: true }), /"web".*Remove/],
    ['the MCP connector from code', serverTool({ type: 'mcp_toolset', allowed_callers: CODE }), /mcpTools/],
    ['the computer toolset', serverTool({ type: 'computer_toolset_20260801', allowed_callers: CODE }), /defineTool/],
    ['the browser toolset', serverTool({ type: 'browser_toolset_20260801', allowed_callers: CODE }), /defineTool/],
    ['old code execution', serverTool({ type: 'code_execution_20250825', name: 'code_execution' }), /Remove it/],
  ])('for %s', ([, fields, message]) => {
    const said = refusal(() => jobWith(fields));
    expect(said).toMatch(message);
    expect(said).toMatch(/job "job"/i);
  });
});

describe('a config is refused', () => {
  const slow = (timeout) => [jobWith({ tools: [toolWith({ timeout })] })];

  test.for([
    ['with no jobs', { jobs: [] }, /at least one job/],
    ['with two jobs of one name', { jobs: [jobWith({}), jobWith({})] }, /two jobs named "job"/],
    ['with a tool that nothing has checked', { jobs: [{ ...jobWith({}), tools: [{ name: 'raw' }] }] }, /"raw"/],
    ['with a timeout past the window', { jobs: slow('211s') }, /"look" .* 211s.* 210s. .*longRunning: true/],
    ['with a timeout past its own window', { callWindow: '8s', jobs: slow('8s') }, /"look" .* 8s.* 7s/],
    ['with a window in words', { callWindow: 'ages', jobs: [jobWith({})] }, /callWindow is "ages"/],
    ['with a key in place of a client', { anthropic: 'key', jobs: [jobWith({})] }, /expected an Anthropic client/],
  ])('%s', ([, config, message]) => {
    expect(refusal(() => defineConfig(config))).toMatch(message);
  });
});

test.for([
  ['a hyphen in a direct tool', { tools: [toolWith({ name: 'get-user', callers: 'direct' })] }],
  ['a recursive direct tool', { tools: [toolWith({ input: Tree, callers: 'direct' })] }],
  ['a recursive tool in local execution', { tools: [toolWith({ input: Tree })], execution: 'local' }],
  ['a recursive output', { output: Tree }],
  ['Haiku 4.5 in local execution', { model: 'claude-haiku-4-5', execution: 'local' }],
  ['the longest timeout that fits', { tools: [toolWith({ timeout: '210s' })] }],
  ['a long-running tool', { tools: [toolWith({ timeout: '2h', longRunning: true })] }],
  ['a forced answer', { output: z.object({}), params: { tool_choice: { type: 'tool', name: 'submit_result' } } }],
  ['a forced cell', { params: { tool_choice: { type: 'tool', name: 'code_execution' } } }],
  ['web search', { params: { tools: [{ type: 'web_search_20250305', name: 'web_search' }] } }],
])('the way out is accepted: %s', ([, fields]) => {
  expect(refusal(() => defineConfig({ jobs: [jobWith(fields)] }))).toBe('accepted');
});
