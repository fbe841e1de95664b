import { defineConfig, defineJob, defineTool, ToolError } from 'durable-ptc';
import { z } from 'zod';
import { execution, offlineClient, scriptFromFile } from '../offline.js';
import { budgets, employees, listExpenses } from './data.js';

const Quarter = z.enum(['Q1', 'Q2', 'Q3', 'Q4']);
const Level = z.enum(['junior', 'senior', 'lead']);

const listEmployees = defineTool({
  name: 'list_employees',
  description: 'Everyone in the department.',
  input: z.object({}),
  output: z.array(z.object({ id: z.string(), level: Level })),
  effect: 'read',
  run: () => employees,
});

const getBudget = defineTool({
  name: 'get_budget',
  description: "A level's travel budget for one quarter, in dollars.",
  input: z.object({ level: Level }),
  output: z.number(),
  effect: 'read',
  run: ({ level }) => budgets[level],
});

const getExpenses = defineTool({
  name: 'get_expenses',
  description: "One employee's expenses in a quarter, in dollars.",
  input: z.object({ employee: z.string(), quarter: Quarter }),
  output: z.array(z.object({ category: z.enum(['travel', 'equipment']), amount: z.number() })),
  effect: 'read',
  run: ({ employee, quarter }) => {
    if (!employees.some(({ id }) => id === employee)) throw new ToolError(`There is no employee ${employee}.`);
    return listExpenses(employee, quarter);
  },
});

export const job = defineJob({
  name: 'budget-check',
  model: 'claude-opus-5-5',
  input: z.object({ quarter: Quarter.default('Q3') }),
  prompt: ({ quarter }) => `Who spent more than their travel budget in ${quarter}?`,
  tools: [listEmployees, getBudget, getExpenses],
  output: z.object({ overBudget: z.array(z.object({ employee: z.string(), budget: z.number(), spent: z.number() })) }),
  execution,
});

export const script = scriptFromFile(new URL('script.py', import.meta.url), /in (?<quarter>Q\d)/);

export default defineConfig({ jobs: [job], anthropic: offlineClient({ job, script }) });
