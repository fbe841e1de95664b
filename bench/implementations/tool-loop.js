/** The tool loop from Anthropic's docs. Each implementation passes its own durable `runRound` and `callTool`. */
export async function runToolLoop(workload, { runRound, callTool }) {
  const messages = [{ role: 'user', content: JSON.stringify(workload) }];
  let container;
  for (;;) {
    const response = await runRound({ messages, container });
    if (response.stop_reason !== 'tool_use') return response.content.at(-1).text;
    container = response.container.id;
    const calls = response.content.filter(({ type }) => type === 'tool_use');
    const results = await Promise.all(
      calls.map(async ({ id, input }) => ({ type: 'tool_result', tool_use_id: id, content: await callTool(input) })),
    );
    messages.push({ role: 'assistant', content: response.content }, { role: 'user', content: results });
  }
}
