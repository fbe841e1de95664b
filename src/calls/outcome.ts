import { messageOf } from '../base/errors.js';
import { toJson } from '../base/json.js';
import { formatBytes } from '../base/sizes.js';
import { describeIssues } from '../base/validation.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { Tool } from '../definitions/tool.js';
import { isToolContent } from '../definitions/tool-content.js';
import type { Outcome } from '../journal/calls.js';

const MOST_MESSAGE_CHARACTERS = 10_000;

/** The text is no JSON, so a script that does not look for errors stops at `json.loads`. */
export function errorOutcome(state: Exclude<Outcome['state'], 'succeeded'>, message: string, detail?: string): Outcome {
  return { state, result: `Error: ${message.slice(0, MOST_MESSAGE_CHARACTERS)}`, detail };
}

/** The outcome of a tool that returned `value`. */
export async function resultOutcome(tool: Tool, value: unknown): Promise<Outcome> {
  if (isToolContent(value)) return { state: 'succeeded', result: value.blocks };
  try {
    const { data, error } = (await tool.output?.safeParseAsync(value)) ?? { data: value };
    if (error) {
      return errorOutcome(
        'failed',
        `${tool.name} returned a result that does not fit its output schema.`,
        describeIssues(error),
      );
    }
    return { state: 'succeeded', result: typeof data === 'string' ? data : toJson(data) };
  } catch (error) {
    return errorOutcome('failed', `${tool.name} returned a result that JSON cannot hold.`, messageOf(error));
  }
}

/** The outcome, or a refusal if its caller cannot take that result. */
export function enforceResultLimits(outcome: Outcome, tool: Tool, direct: boolean): Outcome {
  const blocks =
    typeof outcome.result === 'string' ? [{ type: 'text', text: outcome.result } as const] : outcome.result;
  const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  const media = blocks.filter(({ type }) => type !== 'text');
  const refuse = (why: string) =>
    errorOutcome('refused', `${why}${tool.effect === 'read' ? '' : ' The write itself was done.'}`);
  const over = (bytes: number, limit: number, fix: string) =>
    bytes > limit &&
    refuse(`The result of ${tool.name} is ${formatBytes(bytes)}, over the limit of ${formatBytes(limit)}. ${fix}`);

  if (direct) {
    return (
      over(
        Buffer.byteLength(text),
        SIZE_LIMITS.directResult,
        'Ask for less, or call it from code and print what you need.',
      ) ||
      over(JSON.stringify(media).length, SIZE_LIMITS.directMedia, 'Ask for less.') ||
      outcome
    );
  }
  if (media.length > 0) {
    return refuse(`${tool.name} returned an image or a document, which code cannot take. Call it directly.`);
  }
  return over(Buffer.byteLength(text), SIZE_LIMITS.result, 'Ask for less at a time.') || { ...outcome, result: text };
}
