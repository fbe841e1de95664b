import type { AnthropicClient, Config } from '../definitions/config.js';
import type { Journal } from '../journal/journal.js';
import type { Telemetry } from '../telemetry/metrics.js';

/** The worker's resources that a request to the Messages API uses, during one attempt of an activity. */
export interface ModelContext extends Telemetry {
  config: Config;
  journal: Journal;
  signal: AbortSignal;
  anthropic(): Promise<AnthropicClient>;
}
