import { z } from 'zod';
import { defineConfig, defineJob, defineTool } from '../../dist/index.js';

const Item = z.object({ n: z.int() });

const post = defineTool({
  name: 'post',
  description: 'Posts one item.',
  input: Item,
  callers: 'direct',
  effect: 'transactional',
  key: ({ n }) => String(n),
  // The table has no unique constraint, so a repeated write would show up as a second row.
  run: ({ n }, { db }) => db.query('insert into postings values ($1)', [n]).then(() => 'posted'),
});

const job = { name: 'post', model: 'claude-opus-5-5', input: Item, prompt: ({ n }) => String(n), tools: [post] };

export default defineConfig({ jobs: [defineJob(job)] });
