import { UsageError } from '../base/errors.js';
import { hasWriteTool, isKeyedByInput } from './effect-key.js';
import type { Job } from './job.js';
import type { WriteTool } from './tool.js';

/** A copy of a tool that shares these, such as one with another `approval`, is the same tool. */
const IDENTIFYING_FIELDS = ['run', 'key', 'description'] as const;

/** The ledger identifies a tool by name and scope, so two tools that share both would reuse each other's effects. */
export function checkWriteNames(jobs: readonly Job[]): void {
  const firstByName = new Map<string, { job: string; tool: WriteTool }>();
  for (const job of jobs) {
    for (const tool of job.tools) {
      // Such a tool's keys contain the run's id, so they cannot collide with those of another job.
      if (tool.effect === 'read' || isKeyedByInput(tool)) continue;
      checkFormerNames(tool, jobs);
      // Tools with the same explicit scope share their effects on purpose.
      if (tool.scope) continue;
      const first = firstByName.get(tool.name) ?? { job: job.name, tool };
      firstByName.set(tool.name, first);
      if (IDENTIFYING_FIELDS.every((field) => first.tool[field] === tool[field])) continue;
      throw new UsageError(
        `Jobs "${first.job}" and "${job.name}" have different write tools named "${tool.name}". If they write to different systems, give each a \`scope\` of its own. If not, define the tool once and use it in both jobs.`,
      );
    }
  }
}

/** A tool that still has the former name would not see the renamed tool's effects, and would repeat them. */
function checkFormerNames({ name, scope, formerNames = [] }: WriteTool, jobs: readonly Job[]): void {
  for (const formerName of formerNames) {
    const job = formerName !== name && jobs.find((each) => hasWriteTool(each, { name: formerName, scope }));
    if (!job) continue;
    throw new UsageError(
      `Tool "${name}" has the former name "${formerName}", which job "${job.name}" still uses. Rename the tool in that job too.`,
    );
  }
}
