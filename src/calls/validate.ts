import { formatBytes } from '../base/sizes.js';
import { settle } from '../base/timeout.js';
import { describeIssues } from '../base/validation.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { Tool } from '../definitions/tool.js';
import type { OpenCall, Outcome } from '../journal/calls.js';
import { broken } from './faults.js';
import { errorOutcome } from './outcome.js';

/** A call whose input has passed every check. */
export interface Admitted {
  call: OpenCall;
  input: unknown;
  needsApproval: boolean;
}

/** Checks a call's input, the same for a direct call as for one from code. */
export async function admit(tool: Tool, call: OpenCall): Promise<Admitted | Outcome> {
  const fault = sizeFault(call.input) ?? shapeFault(call.input, 0);
  if (fault) return errorOutcome('refused', `The input of ${tool.name} ${fault}`);

  // A schema and an approval rule are the user's code, and can throw.
  const checked = await settle(async (): Promise<Admitted | Outcome> => {
    const { data: input, error } = await tool.input.safeParseAsync(call.input);
    if (error) {
      return errorOutcome('refused', `The input of ${tool.name} does not fit its schema. ${describeIssues(error)}`);
    }
    const { approval } = tool;
    return { call, input, needsApproval: Boolean(typeof approval === 'function' ? await approval(input) : approval) };
  });
  return checked.kind === 'returned' ? checked.value : broken(call, checked);
}

function sizeFault(input: unknown): string | undefined {
  if (Buffer.byteLength(JSON.stringify(input)) <= SIZE_LIMITS.callInput) return undefined;
  return `is over the limit of ${formatBytes(SIZE_LIMITS.callInput)}. Send it in parts.`;
}

function shapeFault(value: unknown, depth: number): string | undefined {
  // By now JSON.parse has rounded it, and the call would go to the wrong account or for the wrong amount.
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    return 'has an integer past 2^53, which loses digits. Send it as text.';
  }
  if (!(value instanceof Object)) return undefined;
  if (depth >= SIZE_LIMITS.callInputDepth)
    return `is nested over ${SIZE_LIMITS.callInputDepth} levels deep. Flatten it.`;
  for (const inner of Object.values(value)) {
    const fault = shapeFault(inner, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}
