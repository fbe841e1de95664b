import { formatBytes } from '../base/sizes.js';
import { settle } from '../base/timeout.js';
import { describeIssues } from '../base/validation.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { KeyContext, Tool } from '../definitions/tool.js';
import type { OpenCall, Outcome } from '../journal/calls.js';
import type { CallContext } from './context.js';
import { errorOutcome } from './outcome.js';
import { failureOutcome } from './retries.js';

export interface ValidCall {
  call: OpenCall;
  /** The input, parsed by the tool's schema. */
  input: unknown;
  keyContext: KeyContext;
  needsApproval: boolean;
}

/** Validates a call's input and evaluates the tool's `approval` rule. An invalid call gets its outcome instead. */
export async function validateCall(context: CallContext, tool: Tool, call: OpenCall): Promise<ValidCall | Outcome> {
  const problem = findSizeProblem(call.input) ?? findValueProblem(call.input, 0);
  if (problem) return errorOutcome('refused', `The input of ${tool.name} ${problem}`);

  const keyContext = await context.runInputs.createKeyContext(call);
  // The schema and the approval rule are the user's code, so they can throw.
  const checked = await settle(async (): Promise<ValidCall | Outcome> => {
    const { data: input, error } = await tool.input.safeParseAsync(call.input);
    if (error) {
      return errorOutcome('refused', `The input of ${tool.name} does not fit its schema. ${describeIssues(error)}`);
    }
    const { approval } = tool;
    const needsApproval = Boolean(typeof approval === 'function' ? await approval(input, keyContext) : approval);
    return { call, input, keyContext, needsApproval };
  });
  return checked.kind === 'returned' ? checked.value : failureOutcome(context, tool, call, checked);
}

function findSizeProblem(input: unknown): string | undefined {
  if (Buffer.byteLength(JSON.stringify(input)) <= SIZE_LIMITS.callInput) return undefined;
  return `is over the limit of ${formatBytes(SIZE_LIMITS.callInput)}. Send it in parts.`;
}

function findValueProblem(value: unknown, depth: number): string | undefined {
  // JSON.parse has already rounded such an integer, so the call could name the wrong account or amount.
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    return 'has an integer past 2^53, which loses digits. Send it as text.';
  }
  if (!(value instanceof Object)) return undefined;
  if (depth >= SIZE_LIMITS.callInputDepth) {
    return `is nested over ${SIZE_LIMITS.callInputDepth} levels deep. Flatten it.`;
  }
  for (const inner of Object.values(value)) {
    const problem = findValueProblem(inner, depth + 1);
    if (problem) return problem;
  }
  return undefined;
}
