import type { BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { Job, Limits, Params } from '../definitions/job.js';

/** The parts of a job that are fixed when a run begins. Later deployments do not change them. */
export interface Plan {
  model: string;
  system?: Job['system'];
  tools: BetaToolUnion[];
  execution: 'hosted' | 'local';
  /** The tools that a script can call. */
  functions: string[];
  /** Each tool's contract, keyed by tool name. A contract changes when the tool's calls could mean something else. */
  contracts: Record<string, string>;
}

/** The parts of a job that are read from the config again when a run is retried. */
export interface RunSettings {
  params: Omit<Params, 'tools'> & { max_tokens: number };
  limits: Record<Exclude<keyof Limits, 'costUsd'>, number> & Pick<Limits, 'costUsd'>;
}
