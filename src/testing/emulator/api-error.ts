const TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

interface Details {
  errorCode?: string;
  /** Seconds. */
  retryAfter?: number;
  /** To a streaming request, sent as an `error` event under status 200. */
  inStream?: boolean;
}

/** An error response of the API. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }

  get body() {
    const { errorCode } = this.details;
    const type = TYPES[this.status] ?? (this.status < 500 ? 'invalid_request_error' : 'api_error');
    return { type: 'error', error: { type, message: this.message, details: errorCode && { error_code: errorCode } } };
  }
}

/** The client broke the API's contract, as opposed to meeting bad luck. */
export class Malformed extends ApiError {
  constructor(message: string, status = 400) {
    super(status, message);
  }
}
