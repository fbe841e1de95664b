import type { Settings } from '../emulator/settings.js';
import { THREADS_BETA } from '../emulator/threads.js';
import { callsIn, opening, outcomeIn, refusal, reply, strayed } from './exchange.js';
import type { Ask, Prober } from './prober.js';

export type Unknown = 'maxCallsPerPause' | 'isErrorRaises' | 'resend' | 'threads' | 'oddToolNames' | 'outputFormat';

/** Each finds the value of the emulator's option that would play what the API does. */
type Probes = { [Option in Unknown]: { question: string; find(api: Prober): Promise<Settings[Option]> } };

export const GATHERED = 1000;

const ONE_CALL = 'await probe({"n": 1})';
const TWO_CALLS = `${ONE_CALL}\nawait probe({"n": 2})`;

/** The first is a plain request that the API is known to take, so that a later 400 is about what it adds. */
export const PROBES: Probes = {
  maxCallsPerPause: {
    question: 'How many calls can one pause hold?',
    async find(api) {
      const pause = await api.send(
        opening(`import asyncio\nawait asyncio.gather(*[probe({"n": n}) for n in range(${GATHERED})])`),
      );
      const { length } = callsIn(pause);
      if (length === 0) throw strayed(pause);
      return length < GATHERED ? length : Number.POSITIVE_INFINITY;
    },
  },

  isErrorRaises: {
    question: 'Does is_error raise in Python?',
    async find(api) {
      const ask = opening(`try:\n    ${ONE_CALL}\n    print("returned")\nexcept Exception:\n    print("raised")`);
      const ended = await api.send(reply(ask, await api.send(ask), true));
      const outcome = outcomeIn(ended);
      if (outcome !== 'raised' && outcome !== 'returned') throw strayed(ended);
      return outcome === 'raised';
    },
  },

  resend: {
    question: 'What does a reply get when it is sent twice?',
    async find(api) {
      const ask = opening(TWO_CALLS);
      const twice = reply(ask, await api.send(ask));
      const first = await api.send(twice);
      if (callsIn(first).length === 0) throw strayed(first);
      const again = await api.send(twice).catch(refusal);
      if (!('content' in again)) return 'reject';
      if (outcomeIn(again) === 'unavailable') return 'unavailable';
      const [call] = callsIn(again);
      if (call?.id === callsIn(first)[0]?.id) return 'replay';
      if (Object(call?.input).n === 1) return 'rerun';
      throw strayed(again);
    },
  },

  threads: {
    question: 'Do message threads work with calls from code?',
    async find(api) {
      const ask: Ask = { ...opening(TWO_CALLS), betas: [THREADS_BETA], thread: { type: 'create' } };
      const converse = async () => {
        const pause = await api.send(ask);
        const { container, betas, messages } = reply(ask, pause);
        const thread = { type: 'continue', previous_message_id: pause.id } as const;
        return api.send({ container, betas, thread, messages: messages.slice(-1) });
      };
      const last = await converse().catch(refusal);
      if (!('content' in last)) return last.errorCode === 'thread_unsupported_request' ? 'unsupported' : 'bad_request';
      if (callsIn(last).length === 0) throw strayed(last);
      return 'supported';
    },
  },

  oddToolNames: {
    question: 'What of a tool name that is no Python identifier?',
    async find(api) {
      const code = 'try:\n    await odd_name({"n": 1})\nexcept NameError:\n    print("hidden")';
      const response = await api.send(opening(code, 'odd-name')).catch(refusal);
      if (!('content' in response)) return 'reject';
      if (outcomeIn(response) === 'hidden') return 'hide';
      if (callsIn(response).length === 0) throw strayed(response);
      return 'underscore';
    },
  },

  outputFormat: {
    question: 'Does output_config.format work with calls from code?',
    async find(api) {
      const schema = {
        type: 'object',
        properties: { said: { type: 'string' } },
        required: ['said'],
        additionalProperties: false,
      };
      const ask: Ask = { ...opening(ONE_CALL), output_config: { format: { type: 'json_schema', schema } } };
      const response = await api.send(ask).catch(refusal);
      if (!('content' in response)) return 'reject';
      if (callsIn(response).length === 0) throw strayed(response);
      return 'accept';
    },
  },
};
