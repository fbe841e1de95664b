import type { BetaToolResultBlockParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';

const TOOL_CONTENT = Symbol.for('durable-ptc.ToolContent');

export type ResultBlocks = Exclude<NonNullable<BetaToolResultBlockParam['content']>, string>;

export interface ToolContent {
  readonly [TOOL_CONTENT]: true;
  readonly blocks: ResultBlocks;
}

/** Marks a tool's result as content blocks, so that a direct call can show Claude images and documents. */
export function toolContent(blocks: ResultBlocks): ToolContent {
  return { [TOOL_CONTENT]: true, blocks };
}

export function isToolContent(value: unknown): value is ToolContent {
  return value instanceof Object && TOOL_CONTENT in value;
}
