/** Returns SQL that builds the `Usage` of a run or a batch, given the alias of its table. */
export function usageJson(alias: string): string {
  return `json_build_object('inputTokens', ${alias}.input_tokens, 'outputTokens', ${alias}.output_tokens,
    'cacheReadTokens', ${alias}.cache_read_tokens, 'cacheWriteTokens', ${alias}.cache_write_tokens,
    'costUsd', round(${alias}.cost_usd::numeric, 8))`;
}
