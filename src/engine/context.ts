import type { Catalog } from '../calls/registry.js';
import type { Throttle } from '../calls/throttle.js';
import type { AnthropicClient, Config } from '../definitions/config.js';
import type { Journal } from '../journal/journal.js';
import type { Pythons } from './local/python-pool.js';

/** What one worker's activities share. */
export interface Workshop {
  config: Config;
  journal: Journal;
  catalog: Catalog;
  throttle: Throttle;
  pythons: Pythons;
  anthropic(): Promise<AnthropicClient>;
}
