import { IllegalStateError, type Logger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { UsageError } from '../base/errors.js';
import { HISTOGRAM_BUCKETS } from '../telemetry/metrics.js';
import { type Address, createListenError, formatAddress } from './address.js';

/** Sets up Temporal's runtime for this process, unless the host program has already installed one. */
export function installRuntime(logger: Logger, metrics?: Address): void {
  const prometheus = metrics && { bindAddress: formatAddress(metrics), histogramBucketOverrides: HISTOGRAM_BUCKETS };
  try {
    Runtime.install({
      logger,
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
        metrics: prometheus && { prometheus },
      },
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw metrics ? createListenError('metrics', metrics, error) : error;
    if (!metrics) return;
    throw new UsageError(
      "Temporal's runtime is already running, so `metrics` cannot be set. Set it on this process's first worker, or give your own runtime an exporter.",
    );
  }
}
