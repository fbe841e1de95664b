import type { Settings } from '../emulator/settings.js';
import { THREADS_BETA } from '../emulator/threads.js';
import { buildReply, buildRequest, getCalls, getCellOutcome, requireCalls, unexpectedResponse } from './messages.js';
import { catchRejection, type ProbeClient, type ProbeRequest } from './probe-client.js';

export type ProbedOption =
  'maxCallsPerPause' | 'isErrorRaises' | 'resend' | 'threads' | 'oddToolNames' | 'outputFormat';

/** Each probe returns the value of one emulator option that matches the API's behaviour. */
type Probes = { [Option in ProbedOption]: { question: string; run(api: ProbeClient): Promise<Settings[Option]> } };

export const PARALLEL_CALLS = 1000;

const ONE_CALL = 'await probe({"n": 1})';
const TWO_CALLS = `${ONE_CALL}\nawait probe({"n": 2})`;

/** The first probe sends a request that is known to be valid, so a later 400 is caused by what that probe adds. */
export const PROBES: Probes = {
  maxCallsPerPause: {
    question: 'How many calls can one pause hold?',
    async run(api) {
      const code = `import asyncio\nawait asyncio.gather(*[probe({"n": n}) for n in range(${PARALLEL_CALLS})])`;
      const { length } = requireCalls(await api.send(buildRequest(code)));
      return length < PARALLEL_CALLS ? length : Infinity;
    },
  },

  isErrorRaises: {
    question: 'Does is_error raise in Python?',
    async run(api) {
      const code = `try:\n    ${ONE_CALL}\n    print("returned")\nexcept Exception:\n    print("raised")`;
      const request = buildRequest(code);
      const response = await api.send(buildReply(request, await api.send(request), true));
      const outcome = getCellOutcome(response);
      if (outcome !== 'raised' && outcome !== 'returned') throw unexpectedResponse(response);
      return outcome === 'raised';
    },
  },

  resend: {
    question: 'What does a reply get when it is sent twice?',
    async run(api) {
      const request = buildRequest(TWO_CALLS);
      const reply = buildReply(request, await api.send(request));
      const [firstCall] = requireCalls(await api.send(reply));
      const second = await api.send(reply).catch(catchRejection);
      if (!('content' in second)) return 'reject';
      if (getCellOutcome(second) === 'unavailable') return 'unavailable';
      const [call] = getCalls(second);
      if (call?.id === firstCall?.id) return 'replay';
      if (Object(call?.input).n === 1) return 'rerun';
      throw unexpectedResponse(second);
    },
  },

  threads: {
    question: 'Do message threads work with calls from code?',
    async run(api) {
      const request: ProbeRequest = { ...buildRequest(TWO_CALLS), betas: [THREADS_BETA], thread: { type: 'create' } };
      const continueThread = async () => {
        const pause = await api.send(request);
        const { container, betas, messages } = buildReply(request, pause);
        const thread = { type: 'continue', previous_message_id: pause.id } as const;
        return api.send({ container, betas, thread, messages: messages.slice(-1) });
      };
      const last = await continueThread().catch(catchRejection);
      if (!('content' in last)) return last.errorCode === 'thread_unsupported_request' ? 'unsupported' : 'bad_request';
      requireCalls(last);
      return 'supported';
    },
  },

  oddToolNames: {
    question: 'What if a tool name is not a Python identifier?',
    async run(api) {
      const code = 'try:\n    await odd_name({"n": 1})\nexcept NameError:\n    print("hidden")';
      const response = await api.send(buildRequest(code, 'odd-name')).catch(catchRejection);
      if (!('content' in response)) return 'reject';
      if (getCellOutcome(response) === 'hidden') return 'hide';
      requireCalls(response);
      return 'underscore';
    },
  },

  outputFormat: {
    question: 'Does output_config.format work with calls from code?',
    async run(api) {
      const schema = {
        type: 'object',
        properties: { said: { type: 'string' } },
        required: ['said'],
        additionalProperties: false,
      };
      const output_config = { format: { type: 'json_schema', schema } } as const;
      const response = await api.send({ ...buildRequest(ONE_CALL), output_config }).catch(catchRejection);
      if (!('content' in response)) return 'reject';
      requireCalls(response);
      return 'accept';
    },
  },
};
