import { ApiError, Malformed } from './api-error.js';
import type { Response } from './reply.js';
import { Round } from './round.js';
import { checkParameters, readSetup } from './setup.js';
import type { State } from './state.js';
import { THREADS_BETA, type Thread } from './threads.js';
import { Transcript } from './transcript.js';
import type { Request } from './wire.js';

/** Answers `POST /v1/messages`. */
export async function createMessage(state: State, request: Request, betas: string, bytes: number): Promise<Response> {
  const { settings, threads } = state;
  if (request.thread && !betas.includes(THREADS_BETA)) throw new Malformed('thread: Extra inputs are not permitted');

  const answer = async ({ setup, transcript, bytes: earlierBytes, unfinished }: Thread) => {
    if (request.thread && setup.hosted && settings.threads !== 'supported') {
      throw settings.threads === 'unsupported'
        ? new ApiError(400, 'Threads do not support this request.', { errorCode: 'thread_unsupported_request' })
        : new ApiError(400, 'Invalid request.');
    }
    if (request.messages.length === 0 && !unfinished) throw new Malformed('messages: at least one message is required');
    checkParameters(request, setup, settings);
    transcript.read(request.messages);
    const tokens = setup.tokens + transcript.tokens;
    if (tokens > settings.contextWindow) {
      throw new ApiError(400, `prompt is too long: ${tokens} tokens > ${settings.contextWindow} maximum`);
    }
    const response = await new Round(state, request, setup, transcript).play();
    const paused = ['pause_turn', 'compaction'].includes(response.stopReason);
    if (request.thread) {
      threads.save(response.id, { setup, transcript, bytes: earlierBytes + bytes, unfinished: paused });
    }
    return response;
  };

  return request.thread?.type === 'continue'
    ? threads.continue(request.thread.previous_message_id, request, answer)
    : answer({ setup: readSetup(request, settings), transcript: new Transcript(), bytes: 0 });
}
