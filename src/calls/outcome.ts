import { messageOf } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { formatBytes } from '../base/sizes.js';
import { describeIssues } from '../base/validation.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { Tool } from '../definitions/tool.js';
import { isToolContent } from '../definitions/tool-content.js';
import type { Outcome } from '../journal/calls.js';
import type { Decision } from '../journal/decisions.js';

const MAX_MESSAGE_LENGTH = 10_000;

/** The text is deliberately not JSON, so a script that does not check for errors stops at `json.loads`. */
export function errorOutcome(state: Exclude<Outcome['state'], 'succeeded'>, message: string, detail?: string): Outcome {
  return { state, result: `Error: ${message.slice(0, MAX_MESSAGE_LENGTH)}`, detail };
}

export function rejectionOutcome({ reason }: Decision): Outcome {
  return errorOutcome('declined', `A person rejected this call${reason ? `: ${reason}` : '.'}`);
}

/** Validates and serializes what a tool returned. */
export async function resultOutcome(tool: Tool, value: unknown): Promise<Outcome> {
  if (isToolContent(value)) return { state: 'succeeded', result: value.blocks };
  const failed = (problem: string, detail: string) =>
    errorOutcome('failed', `${tool.name} returned a result that ${problem}.`, detail);
  try {
    const { data, error } = (await tool.output?.safeParseAsync(value)) ?? { data: value };
    if (error) return failed('does not fit its output schema', describeIssues(error));
    return { state: 'succeeded', result: typeof data === 'string' ? data : toJson(data) };
  } catch (error) {
    return failed('JSON cannot hold', messageOf(error));
  }
}

/** Refuses a result that is too large for its caller, or of a kind that a script cannot receive. */
export function enforceResultLimits(outcome: Outcome, tool: Tool, direct: boolean): Outcome {
  const blocks =
    typeof outcome.result === 'string' ? [{ type: 'text', text: outcome.result } as const] : outcome.result;
  const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  const media = blocks.filter(({ type }) => type !== 'text');
  const textBytes = Buffer.byteLength(text);
  const refuse = (why: string) =>
    errorOutcome('refused', `${why}${tool.effect === 'read' ? '' : ' The write itself was done.'}`);
  const refuseIfOver = (bytes: number, limit: number, fix: string) =>
    bytes > limit &&
    refuse(`The result of ${tool.name} is ${formatBytes(bytes)}, over the limit of ${formatBytes(limit)}. ${fix}`);

  if (direct) {
    const fix = 'Ask for less, or call it from code and print what you need.';
    return (
      refuseIfOver(textBytes, SIZE_LIMITS.directResult, fix) ||
      refuseIfOver(JSON.stringify(media).length, SIZE_LIMITS.directMedia, 'Ask for less.') ||
      outcome
    );
  }
  if (media.length > 0) {
    return refuse(`${tool.name} returned an image or a document, which code cannot take. Call it directly.`);
  }
  return refuseIfOver(textBytes, SIZE_LIMITS.result, 'Ask for less at a time.') || { ...outcome, result: text };
}
