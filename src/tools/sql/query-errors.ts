import { z } from 'zod';
import { formatDuration } from '../../base/duration.js';
import { joinLines } from '../../base/format.js';
import { ToolError } from '../../definitions/tool-error.js';

const serverErrorSchema = z.object({
  severity: z.string(),
  code: z.string(),
  message: z.string(),
  detail: z.string().optional(),
  hint: z.string().optional(),
});

/** The SQLSTATEs that mean the query itself is wrong. 08P01 means a wrong number of parameters. */
const INVALID_QUERY_CODES = /^(0A|2[0-5F]|3[89F]|42|54|P0|55000|08P01)/;
/** PostgreSQL rejects anything but a single SELECT as a syntax error, an unsupported feature or a write. */
const NOT_A_SELECT_CODES = ['42601', '0A000', '25006', '42P11'];
const QUERY_CANCELLED_CODE = '57014';

/** Returns a `ToolError` if Claude can fix the query. Any other error is returned unchanged, so the call is retried. */
export function classifyQueryError(error: unknown, elapsedMs: number, timeoutMs: number): unknown {
  const { data } = serverErrorSchema.safeParse(error);
  if (!data) return error;
  // A timeout and pg_cancel_backend share one code, and messages are localized, so check the elapsed time.
  if (data.code === QUERY_CANCELLED_CODE && elapsedMs >= timeoutMs) {
    const advice = 'Nothing was returned. Make it cheaper, or split it into ranges.';
    return new ToolError(`The query timed out after ${formatDuration(timeoutMs)}. ${advice}`, {
      cause: error,
      expected: false,
    });
  }
  if (!INVALID_QUERY_CODES.test(data.code)) return error;
  const rule =
    NOT_A_SELECT_CODES.includes(data.code) && 'This tool is read-only, and runs one SELECT statement a call.';
  return new ToolError(joinLines(data.message, data.detail, data.hint, rule), { cause: error });
}
