import { z } from 'zod';
import { formatDuration } from '../../base/duration.js';
import { joinLines } from '../../base/wording.js';
import { ToolError } from '../../definitions/tool-error.js';

const serverError = z.object({
  severity: z.string(),
  code: z.string(),
  message: z.string(),
  detail: z.string().optional(),
  hint: z.string().optional(),
});

/** The SQLSTATEs that the query itself is to blame for. 08P01 is a wrong number of parameters. */
const MISTAKE = /^(0A|2[0-5F]|3[89F]|42|54|P0|55000|08P01)/;
/** A syntax error, an unsupported feature and a write: how statements other than one SELECT are refused. */
const NOT_A_SELECT = ['42601', '0A000', '25006', '42P11'];
const CANCELLED = '57014';

/** A `ToolError` if Claude can mend the query. Any other failure stays as it is, to be tried again. */
export function explain(error: unknown, { elapsed, timeout }: { elapsed: number; timeout: number }): unknown {
  const { data } = serverError.safeParse(error);
  if (!data) return error;
  // An operator's pg_cancel_backend has the same code, and the message is in the server's language.
  if (data.code === CANCELLED && elapsed >= timeout) {
    const advice = 'Nothing was returned. Make it cheaper, or split it into ranges.';
    return new ToolError(`The query timed out after ${formatDuration(timeout)}. ${advice}`, { cause: error });
  }
  if (!MISTAKE.test(data.code)) return error;
  const rule = NOT_A_SELECT.includes(data.code) && 'This tool is read-only, and runs one SELECT statement a call.';
  return new ToolError(joinLines(data.message, data.detail, data.hint, rule), { cause: error });
}
