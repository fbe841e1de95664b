import { Anthropic } from '@anthropic-ai/sdk';
import { messageOf, ServiceError, UsageError } from '../../base/errors.js';
import type { Config } from '../../definitions/config.js';
import { requirePrice } from '../../model/prices.js';
import { parseSettings, type Settings } from '../emulator/settings.js';
import { Prober } from './prober.js';
import { GATHERED, PROBES, type Unknown } from './probes.js';

export interface ApiCheckOptions extends Pick<Config, 'anthropic' | 'prices'> {
  /** The default is a cheap one that can call tools from code. */
  model?: string;
  /** No request is sent that could be expected to pass this. The default is 0.25. */
  maxCostUsd?: number;
  onQuestion?(question: string): void;
}

type Answer = string | number | boolean;

export interface Reading {
  /** The emulator's option that plays this. */
  option: Unknown;
  question: string;
  /** Null if the question was not settled, and then `note` says why. */
  found: Answer | null;
  /** The emulator's default. */
  expected: Answer;
  differs: boolean;
  note: string | null;
}

export interface ApiCheck {
  model: string;
  costUsd: number;
  /** Whether it was the emulator that answered. */
  emulated: boolean;
  readings: Reading[];
  /** What to give the emulator so that it does as the API did. */
  emulatorOptions: Partial<Pick<Settings, Unknown>>;
}

/** Tries, on the API itself, each thing that its documentation leaves open. This spends money. */
export async function checkApi(options: ApiCheckOptions = {}): Promise<ApiCheck> {
  const { model = 'claude-sonnet-5-5', maxCostUsd = 0.25 } = options;
  if (!(maxCostUsd > 0 && Number.isFinite(maxCostUsd))) {
    throw new UsageError('The cost limit must be a number of dollars above zero, such as 0.25.');
  }
  await requirePrice({ model }, options);
  const api = new Prober(options.anthropic ?? new Anthropic(), model, maxCostUsd, options);
  const defaults = parseSettings({ model: [] });

  const readings: Reading[] = [];
  for (const option of Object.keys(PROBES) as Unknown[]) {
    const { question, find } = PROBES[option];
    const expected = shown(defaults[option]);
    options.onQuestion?.(question);
    try {
      const found = shown(await find(api));
      readings.push({ option, question, found, expected, differs: found !== expected, note: null });
    } catch (error) {
      // If a plain request fails, no refusal of a later one would mean anything.
      if (readings.length === 0) {
        throw new ServiceError(`The API could not be checked with ${model}. ${messageOf(error)}`);
      }
      readings.push({ option, question, found: null, expected, differs: false, note: messageOf(error) });
    }
  }
  const differing = readings.filter(({ differs }) => differs).map(({ option, found }) => [option, found]);
  return {
    model,
    costUsd: api.costUsd,
    emulated: api.emulated,
    readings,
    emulatorOptions: Object.fromEntries(differing),
  };
}

function shown(answer: Answer): Answer {
  return answer === Number.POSITIVE_INFINITY ? `${GATHERED} or more` : answer;
}
