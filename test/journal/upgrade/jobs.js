// The jobs of the recorded journal. They take the library as an argument, so that two releases can run them.

/** These keys need escapes in JSON, or several bytes in UTF-8. */
export const AWKWARD_KEYS = ['nul\0key', 'half\ud800key', 'Größe-請求-😀'];

/** Returns Python that refunds an invoice and prints the result. */
export const refund = (invoice, amount = 10, tool = 'refund') =>
  `print(await ${tool}(json.loads(${JSON.stringify(JSON.stringify({ invoice, amount }))})))`;

/** A job's input is the list of its cells, and this model runs them. */
export const model = ({ messages }) =>
  JSON.parse(messages[0].content[0].text).map((code) => ({ code: `import json\n${code}` }));

/** `paid` gets each invoice that is refunded. */
export function createConfig({ defineConfig, defineJob, defineTool, ToolError, z }, paid, toolChanges = {}) {
  const tool = defineTool({
    name: 'refund',
    description: 'Refunds an invoice.',
    input: z.object({ invoice: z.string(), amount: z.number() }),
    effect: 'once',
    key: ({ invoice }) => invoice,
    approval: ({ amount }) => amount > 1000,
    run({ invoice }) {
      if (invoice === 'no-funds') throw new ToolError('No funds.');
      paid.push(invoice);
      if (invoice === 'cut-off') throw new Error('The line dropped.');
      return `refunded ${invoice}`;
    },
    ...toolChanges,
  });
  const job = {
    model: 'claude-opus-5-5',
    input: z.array(z.string()),
    prompt: (cells) => JSON.stringify(cells),
    tools: [tool],
  };
  const jobs = [defineJob({ ...job, name: 'hosted' }), defineJob({ ...job, name: 'local', execution: 'local' })];
  return defineConfig({ taskQueue: 'upgrade', jobs });
}
