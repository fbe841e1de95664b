import type { Logger, MetricMeter, MetricTags } from '@temporalio/common';

const PREFIX = 'durable_ptc_';

const COUNTERS = {
  runs_ended_total: 'Runs that have ended, by status.',
  recoveries_total: 'Recoveries from a lost container.',
  tokens_total: 'Tokens, by kind.',
  cost_microusd_total: 'Cost in millionths of a dollar, for models whose price is known.',
  calls_throttled_total: 'Times that a call was rescheduled because its tool was at its limit.',
};

const HISTOGRAMS = {
  request_seconds: {
    help: 'Duration of requests to the Messages API, by outcome.',
    buckets: [0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300],
  },
  reply_time_left_seconds: {
    help: "Time left before a pause's deadline when its results are sent.",
    buckets: [0, 5, 15, 30, 60, 90, 120, 150, 180, 200],
  },
  tool_seconds: {
    help: 'Duration of each attempt at a tool call, by outcome.',
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600],
  },
};

/** These override the exporter's default buckets, which are meant for milliseconds and not seconds. */
export const HISTOGRAM_BUCKETS = Object.fromEntries(
  Object.entries(HISTOGRAMS).map(([name, { buckets }]) => [PREFIX + name, buckets]),
);

/** Records metrics from activities. Temporal's meter discards them unless the runtime has an exporter. */
export class Metrics {
  constructor(private readonly meter: MetricMeter) {}

  count(name: keyof typeof COUNTERS, tags: MetricTags, amount = 1): void {
    if (amount > 0) this.meter.createCounter(PREFIX + name, undefined, COUNTERS[name]).add(amount, tags);
  }

  time(name: keyof typeof HISTOGRAMS, tags: MetricTags, ms: number): void {
    const histogram = this.meter.createHistogram(PREFIX + name, 'float', undefined, HISTOGRAMS[name].help);
    histogram.record(Math.max(0, ms) / 1000, tags);
  }
}

export interface Telemetry {
  log: Logger;
  metrics: Metrics;
}
