import type { Config } from '../definitions/config.js';
import { computeToolContract, getJobTools } from '../definitions/job-tools.js';
import type { Tool } from '../definitions/tool.js';

/** The tools that this worker has, by job and name, each with its contract. */
export class ToolRegistry {
  readonly #jobs = new Map<string, Map<string, { tool: Tool; contract: string }>>();

  constructor(private readonly config: Config) {}

  find(job: string, tool: string): { tool: Tool; contract: string } | undefined {
    if (!this.#jobs.has(job)) {
      const tools = this.config.jobs.filter(({ name }) => name === job).flatMap(getJobTools);
      this.#jobs.set(
        job,
        new Map(tools.map((each) => [each.name, { tool: each, contract: computeToolContract(each) }])),
      );
    }
    return this.#jobs.get(job)?.get(tool);
  }
}
