import {
  DefaultLogger,
  IllegalStateError,
  type LogLevel,
  makeTelemetryFilterString,
  Runtime,
} from '@temporalio/worker';

/** Sets up Temporal's runtime for this process, unless the program has its own. */
export function installRuntime(level: LogLevel): void {
  try {
    Runtime.install({
      logger: new DefaultLogger(level),
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
      },
    });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
