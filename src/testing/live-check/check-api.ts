import { Anthropic } from '@anthropic-ai/sdk';
import { messageOf, ServiceError, UsageError } from '../../base/errors.js';
import type { Config } from '../../definitions/config.js';
import { requirePrice } from '../../model/prices.js';
import { parseSettings, type Settings } from '../emulator/settings.js';
import { ProbeClient } from './probe-client.js';
import { PARALLEL_CALLS, PROBES, type ProbedOption } from './probes.js';

export interface ApiCheckOptions extends Pick<Config, 'anthropic' | 'prices'> {
  /** The default is a cheap model that can call tools from code. */
  model?: string;
  /** A request is not sent if its estimated cost would take the total over this. The default is 0.25. */
  maxCostUsd?: number;
  onQuestion?(question: string): void;
}

type Answer = string | number | boolean;

/** The result of one probe. */
export interface Reading {
  /** The emulator option that simulates this behaviour. */
  option: ProbedOption;
  question: string;
  /** The API's behaviour, or null if the probe was inconclusive. In that case `note` has the reason. */
  found: Answer | null;
  /** The emulator's default. */
  expected: Answer;
  differs: boolean;
  note: string | null;
}

export interface ApiCheck {
  model: string;
  costUsd: number;
  /** Whether the responses came from the emulator instead of the real API. */
  emulated: boolean;
  readings: Reading[];
  /** The options that make the emulator behave as the API did. */
  emulatorOptions: Partial<Pick<Settings, ProbedOption>>;
}

const formatAnswer = (answer: Answer) => (answer === Infinity ? `${PARALLEL_CALLS} or more` : answer);

/** Probes the real API for each behaviour that its documentation leaves unspecified. This costs money. */
export async function checkApi(options: ApiCheckOptions = {}): Promise<ApiCheck> {
  const { model = 'claude-sonnet-5-5', maxCostUsd = 0.25 } = options;
  if (!(maxCostUsd > 0 && Number.isFinite(maxCostUsd))) {
    throw new UsageError('The cost limit must be a number of dollars above zero, such as 0.25.');
  }
  await requirePrice({ model }, options);
  const api = new ProbeClient(options.anthropic ?? new Anthropic(), model, maxCostUsd, options);
  const defaults = parseSettings({ model: [] });

  const readings: Reading[] = [];
  for (const option of Object.keys(PROBES) as ProbedOption[]) {
    const { question, run } = PROBES[option];
    const expected = formatAnswer(defaults[option]);
    options.onQuestion?.(question);
    try {
      const found = formatAnswer(await run(api));
      readings.push({ option, question, found, expected, differs: found !== expected, note: null });
    } catch (error) {
      // If the first, valid request fails, the rejection of a later request would prove nothing.
      if (readings.length === 0) {
        throw new ServiceError(`The API could not be checked with ${model}. ${messageOf(error)}`);
      }
      readings.push({ option, question, found: null, expected, differs: false, note: messageOf(error) });
    }
  }
  const differing = readings.filter(({ differs }) => differs).map(({ option, found }) => [option, found]);
  const emulatorOptions = Object.fromEntries(differing);
  return { model, costUsd: api.costUsd, emulated: api.emulated, readings, emulatorOptions };
}
