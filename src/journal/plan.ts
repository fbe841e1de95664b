import type { BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type { Job, Limits, Params } from '../definitions/job.js';

/** What a run keeps from the moment it begins, whatever is deployed later. */
export interface Plan {
  model: string;
  system?: Job['system'];
  tools: BetaToolUnion[];
  execution: 'hosted' | 'local';
  /** The tools that a script can call. */
  functions: string[];
  /** By tool: see `contractOf`. */
  contracts: Record<string, string>;
}

/** What a run takes afresh from the config when it is retried. */
export interface RunSettings {
  params: Omit<Params, 'tools'> & { max_tokens: number };
  limits: Record<Exclude<keyof Limits, 'costUsd'>, number> & Pick<Limits, 'costUsd'>;
}
