import { isToolContent, type ResultBlocks } from './content.js';
import { messageOf } from './errors.js';
import { describeIssues } from './fields.js';
import { toJson } from './json.js';
import { formatBytes, SIZES } from './sizes.js';
import type { Tool } from './tool.js';

export interface Outcome {
  /** `declined` is the tool's or a person's no, `refused` is ours, and `failed` is a tool that broke. */
  state: 'succeeded' | 'declined' | 'refused' | 'failed';
  /** What Claude is told. */
  result: string | ResultBlocks;
  /** For the journal alone, since it may hold secrets. */
  detail?: string;
}

const MOST_MESSAGE_CHARACTERS = 10_000;

/** The text is no JSON, so a script that does not look for errors stops at `json.loads`. */
export function negative(state: Exclude<Outcome['state'], 'succeeded'>, message: string, detail?: string): Outcome {
  return { state, result: `Error: ${message.slice(0, MOST_MESSAGE_CHARACTERS)}`, detail };
}

/** The outcome of a tool that returned `value`. */
export async function outcomeOf(tool: Tool, value: unknown): Promise<Outcome> {
  if (isToolContent(value)) return { state: 'succeeded', result: value.blocks };
  try {
    const { data, error } = (await tool.output?.safeParseAsync(value)) ?? { data: value };
    if (error) {
      return negative(
        'failed',
        `${tool.name} returned a result that does not fit its output schema.`,
        describeIssues(error),
      );
    }
    return { state: 'succeeded', result: typeof data === 'string' ? data : toJson(data) };
  } catch (error) {
    return negative('failed', `${tool.name} returned a result that JSON cannot hold.`, messageOf(error));
  }
}

/** The outcome, or a refusal if its caller cannot take that result. */
export function fitted(outcome: Outcome, tool: Tool, direct: boolean): Outcome {
  const blocks =
    typeof outcome.result === 'string' ? [{ type: 'text', text: outcome.result } as const] : outcome.result;
  const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  const media = blocks.filter(({ type }) => type !== 'text');
  const refuse = (why: string) =>
    negative('refused', `${why}${tool.effect === 'read' ? '' : ' The write itself was done.'}`);
  const over = (bytes: number, limit: number, fix: string) =>
    bytes > limit &&
    refuse(`The result of ${tool.name} is ${formatBytes(bytes)}, over the limit of ${formatBytes(limit)}. ${fix}`);

  if (direct) {
    return (
      over(
        Buffer.byteLength(text),
        SIZES.directResult,
        'Ask for less, or call it from code and print what you need.',
      ) ||
      over(JSON.stringify(media).length, SIZES.directMedia, 'Ask for less.') ||
      outcome
    );
  }
  if (media.length > 0) {
    return refuse(`${tool.name} returned an image or a document, which code cannot take. Call it directly.`);
  }
  return over(Buffer.byteLength(text), SIZES.result, 'Ask for less at a time.') || { ...outcome, result: text };
}
