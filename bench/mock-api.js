// A mock Messages API with almost no overhead. It reads a workload from the prompt, and keeps state by container id.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { RESULT_BYTES } from './workload.js';

export async function startMockApi() {
  const cells = new Map();
  let containerCount = 0;
  const requestLog = [];

  function respond({ messages, container, model }) {
    const { content } = messages.at(-1);
    const id = container ?? `container_${containerCount++}`;
    if (!container) cells.set(id, { ...JSON.parse(content[0].text ?? content), pause: 0, sum: 0 });
    const cell = cells.get(id);
    if (container) for (const result of content) cell.sum += parseRecordId(result);

    const blocks = buildContentBlocks(cell, `srvtoolu_${id}`);
    const paused = cell.pause++ < cell.pauses;
    if (!paused) cells.delete(id);
    const tokens = container && paused ? 0 : 100;
    return {
      id: `msg_${id}_${cell.pause}`,
      type: 'message',
      role: 'assistant',
      model,
      content: blocks,
      container: { id, expires_at: new Date(Date.now() + 300_000).toISOString() },
      stop_reason: paused ? 'tool_use' : 'end_turn',
      stop_sequence: null,
      usage: { input_tokens: tokens, output_tokens: tokens },
    };
  }

  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const body = await buffer(incoming);
    requestLog.push({ at: performance.now(), bytes: body.length });
    const request = JSON.parse(body);
    const message = respond(request);
    outgoing.writeHead(200, { 'content-type': request.stream ? 'text/event-stream' : 'application/json' });
    // The whole message is in the first event, which is how the real API streams every pause after the first.
    const events = [{ type: 'message_start', message }, { type: 'message_stop' }];
    const formatEvent = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
    outgoing.end(request.stream ? events.map(formatEvent).join('') : JSON.stringify(message));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`, ANTHROPIC_API_KEY: 'mock' },
    /** Returns the time and size of each request since the last call. */
    drainRequestLog: () => requestLog.splice(0),
    close: () => server.close().closeAllConnections(),
  };
}

/** Returns the id of the record in a tool result, or NaN if the result has the wrong length. */
function parseRecordId({ content }) {
  return content.length === RESULT_BYTES ? Number.parseInt(content.slice('{"id":'.length), 10) : Number.NaN;
}

function buildContentBlocks({ pause, pauses, callsPerPause, ms, sum, tool = 'look_up' }, cellId) {
  if (pause === pauses) {
    const content = { type: 'code_execution_result', stdout: String(sum), stderr: '', return_code: 0, content: [] };
    return [
      { type: 'code_execution_tool_result', tool_use_id: cellId, content },
      { type: 'text', text: String(sum) },
    ];
  }
  const caller = { type: 'code_execution_20260120', tool_id: cellId };
  const calls = Array.from({ length: callsPerPause }, (_, index) => {
    const id = pause * callsPerPause + index;
    return { type: 'tool_use', id: `toolu_${id}`, name: tool, input: { id, ms }, caller };
  });
  if (pause > 0) return calls;
  return [{ type: 'server_tool_use', id: cellId, name: 'code_execution', input: { code: '# the work' } }, ...calls];
}
