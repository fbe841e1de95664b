import { z } from 'zod';
import { ApiError } from './api-error.js';
import type { LoggedRequest } from './request-log.js';
import { parseOption } from './settings.js';

const trigger = {
  /** The numbers of the requests to affect, as in `api.requests`. */
  at: z.union([z.int().positive(), z.array(z.int().positive())]).optional(),
  when: z.custom<(request: LoggedRequest) => boolean | undefined>((when) => typeof when === 'function').optional(),
  /** How many requests the fault affects. The default is one, or the length of `at`. */
  times: z.union([z.int().positive(), z.literal(Infinity)]).optional(),
};

/** Whether the API processes the request before it fails. */
const processed = (byDefault: boolean) => z.boolean().default(byDefault);
const status = z.int().min(400).max(599);

const Fault = z.discriminatedUnion('type', [
  z.strictObject({
    ...trigger,
    type: z.literal('status').optional(),
    status,
    message: z.string().default('Injected fault'),
    errorCode: z.string().optional(),
    /** The `retry-after` header, in seconds. */
    retryAfter: z.number().nonnegative().optional(),
    processed: processed(false),
  }),
  z.strictObject({ ...trigger, type: z.literal('spend_limit'), status: z.literal([400, 402, 429]).default(429) }),
  z.strictObject({ ...trigger, type: z.literal('stream_error'), status: status.default(529) }),
  /** With `cleanly`, the HTTP response ends normally, so only the missing events show that it was cut. */
  z.strictObject({ ...trigger, type: z.literal('cut'), cleanly: z.boolean().default(false) }),
  z.strictObject({ ...trigger, type: z.literal('lost'), processed: processed(true) }),
  z.strictObject({ ...trigger, type: z.literal('hang'), processed: processed(false) }),
  z.strictObject({ ...trigger, type: z.literal('dead_container') }),
]);

export type Fault = z.input<typeof Fault>;
export type ParsedFault = z.output<typeof Fault>;

export interface Injection {
  /** How many requests the fault has affected. */
  readonly hits: number;
  remove(): void;
}

export class FaultInjector {
  readonly #active = new Set<{ fault: ParsedFault; hits: number; remove(): void }>();

  inject(fault: Fault): Injection {
    const entry = { fault: parseOption(Fault, fault), hits: 0, remove: (): void => void this.#active.delete(entry) };
    this.#active.add(entry);
    return entry;
  }

  /** Returns the earliest injected fault that matches the request, and counts the hit. */
  take(request: LoggedRequest): ParsedFault | undefined {
    for (const entry of this.#active) {
      const { type, at, when, times = [at].flat().length } = entry.fault;
      if (type === 'dead_container' && !request.container) continue;
      if ((at && ![at].flat().includes(request.number)) || (when && !when(request))) continue;
      if (++entry.hits >= times) entry.remove();
      return entry.fault;
    }
    return undefined;
  }
}

export const SPEND_LIMIT_ERRORS = {
  400: new ApiError(400, 'You have reached your specified API usage limits.'),
  402: new ApiError(402, 'Your credit balance is too low.'),
  429: new ApiError(429, 'You have reached your monthly spend limit.', { errorCode: 'enforced_spend_limit_reached' }),
};
