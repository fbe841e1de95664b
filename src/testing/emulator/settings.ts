import { z } from 'zod';
import { toMilliseconds } from '../../base/duration.js';
import { UsageError } from '../../base/errors.js';
import type { Script } from './script.js';

const Duration = z.union([z.number(), z.string()]).transform((value) => (value === 0 ? 0 : toMilliseconds(value)));

const Limit = z.union([z.int().positive(), z.literal(Infinity)]);

const Settings = z.strictObject({
  /** The script that takes the place of the model. */
  model: z.custom<Script>((model) => Array.isArray(model) || typeof model === 'function', {
    error: 'Expected an array of turns or a function',
  }),
  /** How long a paused cell waits for its results. */
  callWindow: Duration.prefault('270s'),
  /** How long a container lives after its last response. */
  containerTtl: Duration.prefault('300s'),
  /** A delay that is added to each response. */
  latency: Duration.prefault(0),
  /** Divides the three durations above: at 60, a minute takes a second. */
  timeScale: z.number().positive().default(1),
  /** How the API responds to a thread that uses programmatic tool calling. */
  threads: z.enum(['supported', 'unsupported', 'bad_request']).default('supported'),
  /** How the API responds when the same tool results are sent a second time. */
  resend: z.enum(['replay', 'reject', 'unavailable', 'rerun']).default('replay'),
  /** How the API reports a container that no longer exists. */
  deadContainer: z.enum(['sse_error', '404', '500', 'unavailable']).default('sse_error'),
  /** Whether a result with `is_error` raises in Python, or is returned as text. */
  isErrorRaises: z.boolean().default(false),
  /** If a cell makes more parallel calls than this, the rest are sent in later pauses. */
  maxCallsPerPause: Limit.default(Infinity),
  /** How the API treats a code-callable tool whose name has a hyphen or begins with a digit. */
  oddToolNames: z.enum(['reject', 'underscore', 'hide']).default('reject'),
  /** Whether the API accepts `output_config.format` together with programmatic tool calling. */
  outputFormat: z.enum(['accept', 'reject']).default('accept'),
  /** The `caller.type` of programmatic calls. */
  callerType: z.string().default('code_execution_20260120'),
  /** Whether the model runs a cell again by itself after a call timed out or the container was unavailable. */
  retryLostCells: z.boolean().default(false),
  /** The size of the model's context window, in tokens. */
  contextWindow: z.int().positive().default(1_000_000),
  /** The maximum number of requests per second. */
  rateLimit: Limit.default(Infinity),
  /** How many containers of ended conversations are kept. Beyond this, the oldest expire early. */
  maxIdleContainers: Limit.default(32),
  /** The only API key to accept. By default, any key is accepted. */
  apiKey: z.string().optional(),
  /** Whether the log keeps each request's body. */
  keepBodies: z.boolean().default(false),
});

export type Settings = z.output<typeof Settings>;
export type SettingsInput = z.input<typeof Settings>;

export function parseOption<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (error) throw new UsageError(`Invalid emulator options:\n${z.prettifyError(error)}`);
  return data;
}

export const parseSettings = (input: SettingsInput) => parseOption(Settings, input);
