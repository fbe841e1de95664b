import type { Config } from '../definitions/config.js';
import { contractOf, toolsOf } from '../definitions/job-tools.js';
import type { Tool } from '../definitions/tool.js';

export interface Listed {
  tool: Tool;
  contract: string;
}

/** The tools that this worker has, by job and name. */
export class Catalog {
  readonly #config: Config;
  readonly #jobs = new Map<string, Map<string, Listed>>();

  constructor(config: Config) {
    this.#config = config;
  }

  find(job: string, tool: string): Listed | undefined {
    if (!this.#jobs.has(job)) {
      const tools = this.#config.jobs.filter(({ name }) => name === job).flatMap(toolsOf);
      this.#jobs.set(job, new Map(tools.map((each) => [each.name, { tool: each, contract: contractOf(each) }])));
    }
    return this.#jobs.get(job)?.get(tool);
  }
}
