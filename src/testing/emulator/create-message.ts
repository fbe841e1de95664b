import { ApiError, MalformedError } from './api-error.js';
import { parseModelConfig, validateParameters } from './model-config.js';
import type { Request } from './request.js';
import type { ApiResponse } from './response.js';
import { Round } from './round.js';
import type { EmulatorState } from './state.js';
import type { Thread } from './threads.js';
import { Transcript } from './transcript.js';

/** Validates a request to `POST /v1/messages`, runs its round, and saves the thread if the request asks for one. */
export async function createMessage(state: EmulatorState, request: Request, bytes: number): Promise<ApiResponse> {
  const { settings, threads } = state;
  const respond = async (thread: Thread) => {
    const { config, transcript } = thread;
    if (request.thread && config.hosted && settings.threads !== 'supported') {
      throw settings.threads === 'unsupported'
        ? new ApiError(400, 'Threads do not support this request.', { errorCode: 'thread_unsupported_request' })
        : new ApiError(400, 'Invalid request.');
    }
    const hasNoInput = request.messages.length === 0 && !thread.unfinished;
    if (hasNoInput) throw new MalformedError('messages: at least one message is required');
    validateParameters(request, config, settings);
    transcript.addMessages(request.messages);
    const tokens = config.tokens + transcript.tokens;
    if (tokens > settings.contextWindow) {
      throw new ApiError(400, `prompt is too long: ${tokens} tokens > ${settings.contextWindow} maximum`);
    }
    const response = await new Round(state, request, config, transcript).run();
    const unfinished = ['pause_turn', 'compaction'].includes(response.stopReason);
    if (request.thread) threads.save(response.id, { config, transcript, bytes: thread.bytes + bytes, unfinished });
    return response;
  };

  return request.thread?.type === 'continue'
    ? threads.continue(request.thread.previous_message_id, request, respond)
    : respond({ config: parseModelConfig(request, settings), transcript: new Transcript(), bytes: 0 });
}
