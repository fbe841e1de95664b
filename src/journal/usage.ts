/** SQL for the `Usage` of a run or a batch, given its table's alias. */
export function usageJson(row: string): string {
  return `json_build_object('inputTokens', ${row}.input_tokens, 'outputTokens', ${row}.output_tokens,
    'cacheReadTokens', ${row}.cache_read_tokens, 'cacheWriteTokens', ${row}.cache_write_tokens,
    'costUsd', round(${row}.cost_usd::numeric, 8))`;
}
