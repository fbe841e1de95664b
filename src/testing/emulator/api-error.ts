const ERROR_TYPES: Record<number, string> = {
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

interface ErrorDetails {
  errorCode?: string;
  /** The `retry-after` header, in seconds. */
  retryAfter?: number;
  /** Whether a streaming request receives this error as an `error` event in a 200 response. */
  inStream?: boolean;
}

/** An error that the emulator sends as an API error response. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }

  get body() {
    const { errorCode } = this.details;
    const type = ERROR_TYPES[this.status] ?? (this.status < 500 ? 'invalid_request_error' : 'api_error');
    return { type: 'error', error: { type, message: this.message, details: errorCode && { error_code: errorCode } } };
  }
}

/** The request broke the API's contract, so the client has a bug. Such requests are listed in `api.malformed`. */
export class MalformedError extends ApiError {
  constructor(message: string, status = 400) {
    super(status, message);
  }
}
