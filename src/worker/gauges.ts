import { noopMetricMeter } from '@temporalio/common';
import { Runtime } from '@temporalio/worker';
import { readFleetCounts } from '../journal/fleet-counts.js';
import type { Sql } from '../journal/journal.js';

const UPDATE_INTERVAL_MS = 2000;

/**
 * If metrics are exported, periodically updates the gauges that count across all workers. The counts come from the
 * journal, because a parked run is not active on any worker. Returns a function that stops the updates.
 */
export function startFleetGauges(sql: Sql): () => void {
  const { metricMeter } = Runtime.instance();
  if (metricMeter === noopMetricMeter) return () => {};
  const gauge = (name: string, help: string) => metricMeter.createGauge(`durable_ptc_${name}`, 'int', undefined, help);
  const active = gauge('runs_active', 'Runs that have started and not ended, across all workers.');
  const parked = gauge('runs_parked', 'Runs that released their container to wait for calls, across all workers.');
  const waiting = gauge('calls_waiting', 'Calls that wait for a person, across all workers.');

  let stopped = false;
  async function update(): Promise<void> {
    // During an outage, which the health endpoint reports, the gauges keep their last values.
    const counts = stopped ? undefined : await readFleetCounts(sql).catch(() => undefined);
    if (stopped) return;
    if (counts) {
      active.set(counts.active);
      parked.set(counts.parked);
      for (const reason of ['approval', 'in_doubt', 'possible_repeat'] as const)
        waiting.set(counts[reason], { reason });
    }
    setTimeout(update, UPDATE_INTERVAL_MS).unref();
  }
  void update();
  return () => {
    stopped = true;
  };
}
