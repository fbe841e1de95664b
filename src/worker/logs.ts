import { DefaultLogger, type LogEntry, type Logger, type LogLevel } from '@temporalio/worker';
import { messageOf } from '../base/errors.js';

export type LogFormat = 'json' | 'text';

export interface LogOptions {
  /** The default is `WARN`. */
  logLevel?: LogLevel;
  /** Of the lines on stderr. The default is `text`. */
  logFormat?: LogFormat;
}

/** What Temporal adds to every line, and nobody searches by. */
const CLUTTER = new Set([
  'taskToken',
  'isLocal',
  'activityId',
  'namespace',
  'workflowType',
  'workflowRunId',
  'runId',
  'sdkComponent',
]);
const TEMPORAL_ITSELF = new Set(['worker', 'core']);

export function createLogger({ logLevel = 'WARN', logFormat = 'text' }: LogOptions): Logger {
  return new DefaultLogger(logLevel, (entry) => {
    const isRoutine = entry.level === 'INFO' && TEMPORAL_ITSELF.has(entry.meta?.sdkComponent);
    if (isRoutine && logLevel === 'INFO') return;
    process.stderr.write(`${lineOf(entry, logFormat)}\n`);
  });
}

function lineOf({ level, message, meta = {}, timestampNanos }: LogEntry, format: LogFormat): string {
  const time = new Date(Number(timestampNanos / 1_000_000n)).toISOString();
  // Temporal attaches whole objects, such as a worker's options. Only plain values are written.
  const fields = Object.entries(meta).flatMap(([name, value]): [string, unknown][] => {
    if (value instanceof Error) return [[name, messageOf(value)]];
    const repeatsRun = name === 'workflowId' && value === meta.run;
    const isPlain = ['string', 'number', 'boolean'].includes(typeof value);
    return isPlain && !repeatsRun && !CLUTTER.has(name) ? [[name, value]] : [];
  });
  if (format === 'json') return JSON.stringify({ time, level, message, ...Object.fromEntries(fields) });
  return [time, level, message, ...fields.map(([name, value]) => `${name}=${JSON.stringify(value)}`)].join(' ');
}
