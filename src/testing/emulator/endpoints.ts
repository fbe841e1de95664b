import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../base/errors.js';
import { ApiError, Malformed } from './api-error.js';
import { deliver } from './deliver.js';
import { Faults } from './faults.js';
import { JSON_TYPE, readBody, sendError } from './http.js';
import { type LoggedRequest, summarize } from './log.js';
import { createMessage } from './messages.js';
import { describeModel } from './models.js';
import { RateLimit } from './rate-limit.js';
import type { State } from './state.js';
import { newId, parseRequest } from './wire.js';

/** A 400, because a client would retry a 500 and hide the cause from the test. */
const toApiError = (error: unknown) =>
  error instanceof ApiError ? error : new ApiError(400, `The emulator or its script failed: ${messageOf(error)}`);

/** The emulator's HTTP surface. */
export class Endpoints {
  readonly requests: LoggedRequest[] = [];
  readonly malformed: LoggedRequest[] = [];
  readonly faults = new Faults();
  readonly #rateLimit: RateLimit;

  constructor(private readonly state: State) {
    this.#rateLimit = new RateLimit(state);
  }

  async serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    outgoing.setHeader('request-id', newId('req'));
    this.#stamp(outgoing);
    try {
      const route = `${incoming.method} ${incoming.url?.split('?')[0]}`;
      if (route === 'POST /v1/messages') return await this.#serveMessage(incoming, outgoing);
      this.#authenticate(incoming);
      this.#serveLookup(route, outgoing);
    } catch (error) {
      sendError(outgoing, toApiError(error));
    }
  }

  #serveLookup(route: string, outgoing: ServerResponse): void {
    const { files, settings } = this.state;
    const [, kind, id = '', download] = /^GET \/v1\/(models|files)\/([^/]+)(\/content)?$/.exec(route) ?? [];
    if (!kind) throw new ApiError(404, `The emulator does not serve ${route}.`);
    if (download) {
      const { metadata, content } = files.get(id);
      outgoing.writeHead(200, { 'content-type': metadata.mime_type }).end(content);
    } else {
      const found = kind === 'models' ? describeModel(id, settings.contextWindow) : files.get(id).metadata;
      outgoing.writeHead(200, JSON_TYPE).end(JSON.stringify(found));
    }
  }

  async #serveMessage(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { bytes, json } = await readBody(incoming);
    const logged: LoggedRequest = { number: this.requests.length + 1, bytes };
    this.requests.push(logged);
    try {
      this.#authenticate(incoming);
      const body = json();
      if (this.state.settings.keepBodies) logged.body = body;
      const request = parseRequest(body);
      Object.assign(logged, summarize(request));
      const quota = this.#rateLimit.admit();
      const fault = this.faults.take({ ...logged, body });
      if (fault) logged.fault = fault.type ?? 'status';
      if (fault?.type === 'dead_container') await this.state.containers.kill(request.container);
      const work = async () => {
        const response = await createMessage(this.state, request, `${incoming.headers['anthropic-beta']}`, bytes);
        logged.stopReason = response.stopReason;
        this.#stamp(outgoing, response.usage && quota);
        return response;
      };
      await deliver(outgoing, work, request.stream ?? false, fault);
    } catch (thrown) {
      const error = toApiError(thrown);
      logged.error = error.message;
      if (error instanceof Malformed) this.malformed.push(logged);
      sendError(outgoing, error, logged.stream);
    }
    if (outgoing.headersSent) logged.status = outgoing.statusCode;
  }

  #authenticate({ headers }: IncomingMessage): void {
    const key = headers['x-api-key'] || headers.authorization?.replace(/^Bearer /, '');
    if (!key) throw new ApiError(401, 'x-api-key header is required');
    if (key !== (this.state.settings.apiKey ?? key)) throw new ApiError(401, 'invalid x-api-key');
  }

  #stamp(outgoing: ServerResponse, headers: Record<string, string> = {}): void {
    const date = new Date(this.state.clock.now()).toUTCString();
    for (const [name, value] of Object.entries({ ...headers, date })) outgoing.setHeader(name, value);
  }
}
