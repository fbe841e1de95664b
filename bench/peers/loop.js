/** The tool loop of Anthropic's docs. A peer supplies its own durable form of a round and of a call. */
export async function toolLoop(work, { round, call }) {
  const messages = [{ role: 'user', content: JSON.stringify(work) }];
  let container;
  for (;;) {
    const response = await round({ messages, container });
    if (response.stop_reason !== 'tool_use') return response.content.at(-1).text;
    container = response.container.id;
    const uses = response.content.filter(({ type }) => type === 'tool_use');
    const results = await Promise.all(
      uses.map(async ({ id, input }) => ({ type: 'tool_result', tool_use_id: id, content: await call(input) })),
    );
    messages.push({ role: 'assistant', content: response.content }, { role: 'user', content: results });
  }
}
