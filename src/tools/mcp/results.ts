import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { type ResultBlocks, toolContent } from '../../definitions/tool-content.js';

const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'] as const;

/** Claude can view images and documents in a direct call. A script accepts only text, so it gets them as JSON. */
export function toToolResult({ content, structuredContent }: CallToolResult, canViewMedia: boolean): unknown {
  if (structuredContent) return structuredContent;
  if (content.every(({ type }) => type === 'text')) return toText(content);
  return canViewMedia ? toolContent(content.map(toResultBlock)) : content;
}

export function toText(content: ContentBlock[]): string {
  return content.map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n');
}

function toResultBlock(part: ContentBlock): ResultBlocks[number] {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const { data, mimeType } = getMedia(part) ?? {};
  if (data === undefined) return { type: 'text', text: JSON.stringify(part) };
  const imageType = IMAGE_TYPES.find((type) => type === mimeType);
  if (imageType) return { type: 'image', source: { type: 'base64', media_type: imageType, data } };
  if (mimeType === 'application/pdf') {
    return { type: 'document', source: { type: 'base64', media_type: mimeType, data } };
  }
  return { type: 'text', text: `[Content of type ${mimeType ?? 'unknown'}, which cannot be shown to you]` };
}

function getMedia(part: ContentBlock): { data: string; mimeType?: string } | undefined {
  if (part.type === 'image' || part.type === 'audio') return part;
  if (part.type === 'resource' && 'blob' in part.resource) return { ...part.resource, data: part.resource.blob };
  return undefined;
}
