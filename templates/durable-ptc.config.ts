import { defineConfig, defineJob, defineTool, ToolError, z } from 'durable-ptc';
import { scriptedModel } from 'durable-ptc/testing';

// Sample data in place of your own systems.
const team = [
  { name: 'employee-1', budget: 5000, expenses: [1200, 850, 2100] },
  { name: 'employee-2', budget: 5000, expenses: [3400, 2250] },
  { name: 'employee-3', budget: 8000, expenses: [4100, 900, 1500] },
  { name: 'employee-4', budget: 3000, expenses: [1800, 700, 950] },
];

const listEmployees = defineTool({
  name: 'list_employees',
  description: 'Everyone in the team, with their travel budget in dollars.',
  input: z.object({}),
  output: z.array(z.object({ name: z.string(), budget: z.number() })),
  effect: 'read',
  run: () => team.map(({ name, budget }) => ({ name, budget })),
});

const getExpenses = defineTool({
  name: 'get_expenses',
  description: "One employee's travel expenses, in dollars.",
  input: z.object({ name: z.string() }),
  output: z.array(z.number()),
  effect: 'read',
  run: ({ name }) => {
    const employee = team.find((each) => each.name === name);
    if (!employee) throw new ToolError(`There is no employee named ${name}.`);
    return employee.expenses;
  },
});

const budgetCheck = defineJob({
  name: 'budget-check',
  model: 'claude-opus-5-5',
  prompt: 'Who has spent more than their travel budget, and by how much?',
  tools: [listEmployees, getExpenses],
  output: z.object({ overBudget: z.array(z.object({ name: z.string(), by: z.number() })) }),
});

export default defineConfig({
  jobs: [budgetCheck],
  anthropic: offlineDemo(), // DELETE this line once you have a key
});

// Once you have a key, also DELETE everything below and the import of scriptedModel.
// With no API key, this script replaces Claude in budget-check, and in no other job.
function offlineDemo() {
  if (process.env.ANTHROPIC_API_KEY || process.env.ANTHROPIC_AUTH_TOKEN) return undefined;
  const code = `
import json
over = []
for employee in json.loads(await list_employees({})):
    spent = sum(json.loads(await get_expenses({"name": employee["name"]})))
    if spent > employee["budget"]:
        over.append({"name": employee["name"], "by": spent - employee["budget"]})
await submit_result({"overBudget": over})`;
  const text = 'This answer is from the offline demo, not from Claude. Set ANTHROPIC_API_KEY, and delete offlineDemo.';
  return scriptedModel({ job: budgetCheck, script: [{ code }, { text }] });
}
