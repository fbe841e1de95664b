import { noopMetricMeter } from '@temporalio/common';
import { Runtime } from '@temporalio/worker';
import { readFleetCounts } from '../journal/fleet-counts.js';
import type { Sql } from '../journal/journal.js';

const EVERY_MS = 2000;

/**
 * If metrics are exported, keeps the fleet's gauges up to date. They come from the journal, since a parked run is
 * on no worker. Returns the function that stops it.
 */
export function watchFleet(sql: Sql): () => void {
  const { metricMeter } = Runtime.instance();
  if (metricMeter === noopMetricMeter) return () => {};
  const gauge = (name: string, help: string) => metricMeter.createGauge(`durable_ptc_${name}`, 'int', undefined, help);
  const active = gauge('runs_active', 'Runs that have begun and not ended, over the fleet.');
  const parked = gauge('runs_parked', 'Runs that have let their container go and wait for calls, over the fleet.');
  const waiting = gauge('calls_waiting', 'Calls that wait for a person, over the fleet.');

  let stopped = false;
  async function measure(): Promise<void> {
    // During an outage, which the health endpoint reports, the gauges keep their last values.
    const census = stopped ? undefined : await readFleetCounts(sql).catch(() => undefined);
    if (stopped) return;
    if (census) {
      active.set(census.active);
      parked.set(census.parked);
      for (const reason of ['approval', 'in_doubt'] as const) waiting.set(census[reason], { reason });
    }
    setTimeout(measure, EVERY_MS).unref();
  }
  void measure();
  return () => {
    stopped = true;
  };
}
