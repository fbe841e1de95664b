import type { AnthropicClient, Config } from '../definitions/config.js';
import type { Journal } from '../journal/journal.js';
import type { Catalog } from './call/catalog.js';
import type { Throttle } from './call/throttle.js';
import type { Pythons } from './cell/pythons.js';

/** What one worker's activities share. */
export interface Workshop {
  config: Config;
  journal: Journal;
  catalog: Catalog;
  throttle: Throttle;
  pythons: Pythons;
  anthropic(): Promise<AnthropicClient>;
}
