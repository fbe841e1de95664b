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
  /** A hash of each tool's effect kind and schemas, keyed by tool name. It detects a tool that changed during a run. */
  contracts: Record<string, string>;
}

/** The parts of a job that are read from the config again when a run is retried. */
export interface RunSettings {
  params: Omit<Params, 'tools'> & { max_tokens: number };
  limits: Record<Exclude<keyof Limits, 'costUsd'>, number> & Pick<Limits, 'costUsd'>;
}
