import { DefaultLogger, type LogEntry, type Logger, type LogLevel } from '@temporalio/worker';
import { messageOf } from '../base/errors.js';

export type LogFormat = 'json' | 'text';

export interface LogOptions {
  /** The default is `WARN`. */
  logLevel?: LogLevel;
  /** The format of the lines on stderr. The default is `text`. */
  logFormat?: LogFormat;
}

/** Temporal adds these fields to every line, and nobody searches by them. */
const OMITTED_FIELDS = new Set([
  'taskToken',
  'isLocal',
  'activityId',
  'namespace',
  'workflowType',
  'workflowRunId',
  'runId',
  'sdkComponent',
]);
const TEMPORAL_COMPONENTS = new Set(['worker', 'core']);

export function createLogger({ logLevel = 'WARN', logFormat = 'text' }: LogOptions): Logger {
  return new DefaultLogger(logLevel, (entry) => {
    const isTemporalInfo = entry.level === 'INFO' && TEMPORAL_COMPONENTS.has(entry.meta?.sdkComponent);
    if (isTemporalInfo && logLevel === 'INFO') return;
    process.stderr.write(`${formatEntry(entry, logFormat)}\n`);
  });
}

function formatEntry({ level, message, meta = {}, timestampNanos }: LogEntry, format: LogFormat): string {
  const time = new Date(Number(timestampNanos / 1_000_000n)).toISOString();
  // Temporal attaches whole objects, such as a worker's options. Only primitive values are written.
  const fields = Object.entries(meta).flatMap(([name, value]): [string, unknown][] => {
    if (value instanceof Error) return [[name, messageOf(value)]];
    const duplicatesRunId = name === 'workflowId' && value === meta.run;
    const isPrimitive = ['string', 'number', 'boolean'].includes(typeof value);
    return isPrimitive && !duplicatesRunId && !OMITTED_FIELDS.has(name) ? [[name, value]] : [];
  });
  if (format === 'json') return JSON.stringify({ time, level, message, ...Object.fromEntries(fields) });
  return [time, level, message, ...fields.map(([name, value]) => `${name}=${JSON.stringify(value)}`)].join(' ');
}
