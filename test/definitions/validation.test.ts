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
const FROM_CODE = ['code_execution_20260120'];

/** Returns the message of the UsageError that `define` throws, or `accepted`. */
function validate(define) {
  try {
    define();
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError);
    return error.message;
  }
  return 'accepted';
}

describe('a tool is refused, with a message that names it and the fix', () => {
  test.for([
    ['a hyphen', { name: 'get-user' }, /"get-user" has a name that Python cannot call. Use letters/],
    ['a leading digit', { name: '2fa' }, /"2fa" has a name that Python cannot call/],
    ['a keyword', { name: 'import' }, /"import" has a name that Python cannot call/],
    ['a line break', { name: 'look\n' }, /"look\\n" has a name that Python cannot call/],
    ['a long name', { name: 'a'.repeat(65) }, /needs a name of 1 to 64/],
    ['a space in the name of a direct tool', { name: 'a b', callers: 'direct' }, /"a b" needs a name of 1 to 64/],
    ['the name of a built-in tool', { name: 'submit_result' }, /"submit_result" .* Rename it/],
    ['a name that scripts need', { name: 'json' }, /"json" .* Rename it/],
    ['strict', { strict: true }, /"look" .* cannot be strict. Remove it/],
    ['no effect', { effect: undefined }, /"look" .* effect: .*"read"/],
    ['no description', { description: '' }, /"look" .* description/],
    ['a misspelt field', { timeOut: 5 }, /"look" .* "timeOut"/],
    ['a JSON schema as input', { input: { type: 'object' } }, /"look" .* input: expected a zod 4 schema/],
    ['an input that is not an object', { input: z.string() }, /"look" must be an object. Wrap it/],
    ['an input that JSON cannot represent', { input: z.object({ at: z.date() }) }, /"look" .* Use JSON's own types/],
    ['an output that JSON cannot represent', { output: z.set(z.string()) }, /"look" .* Use JSON's own types/],
    ['no run', { run: undefined }, /"look" needs either `run` or `runBulk`/],
    ['both run and runBulk', { runBulk: () => [] }, /"look" needs either `run` or `runBulk`/],
    ['bulkSize without runBulk', { bulkSize: 5 }, /"look" has a `bulkSize`, which needs `runBulk`/],
    ['a write with no key', { effect: 'once' }, /"look" is a write, so it needs a `key`/],
    ['a read with a key', { key: () => 'key' }, /"look" .* change its `effect`/],
    ['a bulk write', { ...write, run: undefined, runBulk: () => [] }, /"look" .* only reads can have `runBulk`/],
    ['a timeout that is not a duration', { timeout: 'soon' }, /"look" is "soon". Give milliseconds/],
    ['a timeout of zero', { timeout: 0 }, /"look" is 0. Give milliseconds above zero/],
    ['zero attempts', { attempts: 0 }, /"look" .* attempts/],
  ])('for %s', ([, fields, message]) => {
    expect(validate(() => toolWith(fields))).toMatch(message);
  });
});

describe('a job is refused, with a message that names it and the fix', () => {
  const params = (values) => ({ tools: [toolWith()], params: values });
  const serverTool = (tool) => params({ tools: [tool] });

  test.for([
    ['two tools with the same name', { tools: [toolWith(), toolWith()] }, /two tools named "look". Rename one/],
    ['a server tool of the same name', serverTool({ type: 'web_search_20250305', name: 'look' }), /two tools named/],
    ['a recursive input', { tools: [toolWith({ input: Tree })] }, /"look" has a recursive input.*callers: 'direct'/],
    ['Haiku 4.5', { model: 'claude-haiku-4-5-20251001' }, /cannot call tools from code.*execution: 'local'/],
    ['an output that is not an object', { output: z.array(z.string()) }, /must be an object. Wrap it/],
    ['a list in place of a tool', { tools: [[toolWith()]] }, /tools\[0\]: expected a tool.*spread/],
    ['a promise in place of a tool', { tools: [Promise.resolve([])] }, /tools\[0\]: expected a tool.*await/],
    ['an infinite limit', { limits: { calls: Infinity } }, /limits\.calls/],
    ['a duration that cannot be parsed', { limits: { duration: 'long' } }, /"long". Give milliseconds/],
    ['temperature', params({ temperature: 0 }), /temperature is refused by current models. Remove it/],
    ['top_p', params({ top_p: 1 }), /top_p is refused/],
    ['top_k', params({ top_k: 1 }), /top_k is refused/],
    ['a container', params({ container: 'mine' }), /container is set by durable-ptc/],
    ['messages', params({ messages: [] }), /Use the job's `prompt`/],
    ['max_tokens as text', params({ max_tokens: '100' }), /params\.max_tokens/],
    ['server tools that are not a list', params({ tools: {} }), /params\.tools/],
    ['an output format', params({ output_config: { format: {} } }), /Give the job an `output` schema/],
    [
      'disable_parallel_tool_use',
      params({ tool_choice: { type: 'auto', disable_parallel_tool_use: true } }),
      /`concurrency`/,
    ],
    [
      'forcing a tool that only code may call',
      params({ tool_choice: { type: 'tool', name: 'look' } }),
      /"look".*callers: 'both'/,
    ],
    ['forcing a tool that the job lacks', params({ tool_choice: { type: 'tool', name: 'lok' } }), /"lok".*: look/],
    ['a strict server tool', serverTool({ type: 'web_search_20250305', name: 'web', strict: true }), /"web".*Remove/],
    ['the MCP connector from code', serverTool({ type: 'mcp_toolset', allowed_callers: FROM_CODE }), /mcpTools/],
    [
      'the computer toolset',
      serverTool({ type: 'computer_toolset_20260801', allowed_callers: FROM_CODE }),
      /defineTool/,
    ],
    ['the browser toolset', serverTool({ type: 'browser_toolset_20260801', allowed_callers: FROM_CODE }), /defineTool/],
    [
      'an old version of code execution',
      serverTool({ type: 'code_execution_20250825', name: 'code_execution' }),
      /Remove it/,
    ],
  ])('for %s', ([, fields, message]) => {
    const actual = validate(() => jobWith(fields));
    expect(actual).toMatch(message);
    expect(actual).toMatch(/job "job"/i);
  });
});

describe('a config is refused', () => {
  const jobsWithTimeout = (timeout) => [jobWith({ tools: [toolWith({ timeout })] })];

  test.for([
    ['with no jobs', { jobs: [] }, /at least one job/],
    ['with two jobs that have the same name', { jobs: [jobWith({}), jobWith({})] }, /two jobs named "job"/],
    ['with an invalid tool that skipped defineTool', { jobs: [{ ...jobWith({}), tools: [{ name: 'raw' }] }] }, /"raw"/],
    [
      'with a timeout beyond the default call window',
      { jobs: jobsWithTimeout('211s') },
      /"look" .* 211s.* 210s. .*longRunning: true/,
    ],
    [
      'with a timeout beyond a custom call window',
      { callWindow: '8s', jobs: jobsWithTimeout('8s') },
      /"look" .* 8s.* 7s/,
    ],
    ['with a call window that cannot be parsed', { callWindow: 'ages', jobs: [jobWith({})] }, /callWindow is "ages"/],
    ['with an API key in place of a client', { anthropic: 'key', jobs: [jobWith({})] }, /expected an Anthropic client/],
  ])('%s', ([, config, message]) => {
    expect(validate(() => defineConfig(config))).toMatch(message);
  });
});

test.for([
  ['a hyphen in a direct tool', { tools: [toolWith({ name: 'get-user', callers: 'direct' })] }],
  ['a recursive direct tool', { tools: [toolWith({ input: Tree, callers: 'direct' })] }],
  ['a recursive tool in local execution', { tools: [toolWith({ input: Tree })], execution: 'local' }],
  ['a recursive output', { output: Tree }],
  ['Haiku 4.5 in local execution', { model: 'claude-haiku-4-5', execution: 'local' }],
  ['the longest allowed timeout', { tools: [toolWith({ timeout: '210s' })] }],
  ['a long-running tool', { tools: [toolWith({ timeout: '2h', longRunning: true })] }],
  ['forcing submit_result', { output: z.object({}), params: { tool_choice: { type: 'tool', name: 'submit_result' } } }],
  ['forcing code execution', { params: { tool_choice: { type: 'tool', name: 'code_execution' } } }],
  ['web search', { params: { tools: [{ type: 'web_search_20250305', name: 'web_search' }] } }],
])('the suggested fix is accepted: %s', ([, fields]) => {
  expect(validate(() => defineConfig({ jobs: [jobWith(fields)] }))).toBe('accepted');
});
