import { z } from 'zod';
import { ApiError } from './api-error.js';
import type { LoggedRequest } from './log.js';
import { parseOption } from './settings.js';

const trigger = {
  /** Request numbers, as in the log. */
  at: z.union([z.int().positive(), z.array(z.int().positive())]).optional(),
  when: z.custom<(request: LoggedRequest) => boolean | undefined>((when) => typeof when === 'function').optional(),
  /** How many requests it strikes: by default one, or each of `at`. */
  times: z.union([z.int().positive(), z.literal(Infinity)]).optional(),
};

/** Whether the API does the request's work before it fails. */
const processed = (usually: boolean) => z.boolean().default(usually);
const status = z.int().min(400).max(599);

const Fault = z.discriminatedUnion('type', [
  z.strictObject({
    ...trigger,
    type: z.literal('status').optional(),
    status,
    message: z.string().default('Injected fault'),
    errorCode: z.string().optional(),
    /** Seconds. */
    retryAfter: z.number().nonnegative().optional(),
    processed: processed(false),
  }),
  z.strictObject({ ...trigger, type: z.literal('spend_limit'), status: z.literal([400, 402, 429]).default(429) }),
  z.strictObject({ ...trigger, type: z.literal('stream_error'), status: status.default(529) }),
  /** `cleanly` ends the HTTP response in good order, so that only the missing events tell. */
  z.strictObject({ ...trigger, type: z.literal('cut'), cleanly: z.boolean().default(false) }),
  z.strictObject({ ...trigger, type: z.literal('lost'), processed: processed(true) }),
  z.strictObject({ ...trigger, type: z.literal('hang'), processed: processed(false) }),
  z.strictObject({ ...trigger, type: z.literal('dead_container') }),
]);

export type Fault = z.input<typeof Fault>;
export type ArmedFault = z.output<typeof Fault>;

export interface Injection {
  /** How many requests it has struck. */
  readonly hits: number;
  remove(): void;
}

export class Faults {
  readonly #armed = new Set<{ fault: ArmedFault; hits: number; remove(): void }>();

  inject(fault: Fault): Injection {
    const entry = { fault: parseOption(Fault, fault), hits: 0, remove: (): void => void this.#armed.delete(entry) };
    this.#armed.add(entry);
    return entry;
  }

  /** The fault that strikes this request: of those that match, the first that was injected. */
  take(request: LoggedRequest): ArmedFault | undefined {
    for (const entry of this.#armed) {
      const { type, at, when, times = [at].flat().length } = entry.fault;
      if (type === 'dead_container' && !request.container) continue;
      if ((at && ![at].flat().includes(request.number)) || (when && !when(request))) continue;
      if (++entry.hits >= times) entry.remove();
      return entry.fault;
    }
    return undefined;
  }
}

export const SPEND_LIMITS = {
  400: new ApiError(400, 'You have reached your specified API usage limits.'),
  402: new ApiError(402, 'Your credit balance is too low.'),
  429: new ApiError(429, 'You have reached your monthly spend limit.', { errorCode: 'enforced_spend_limit_reached' }),
};
