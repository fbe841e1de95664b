/** An image or a PDF is billed by its pixels and pages, not by the length of its encoding. */
const ATTACHMENT_PLACEHOLDER = 'x'.repeat(6400);

/** Assumes four characters per token. */
export function estimateTokens(value: unknown): number {
  const replacer = (key: string, field: { type?: unknown } | null) =>
    key === 'source' && field?.type === 'base64' ? ATTACHMENT_PLACEHOLDER : field;
  return Math.ceil(JSON.stringify(value, replacer).length / 4);
}
