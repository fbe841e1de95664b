import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { type ResultBlocks, toolContent } from '../../definitions/tool-content.js';

const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'] as const;

/** A script takes only text, so it gets media as JSON. Claude itself can look at them. */
export function resultOf({ content, structuredContent }: CallToolResult, showsMedia: boolean): unknown {
  if (structuredContent) return structuredContent;
  if (content.every(({ type }) => type === 'text')) return textOf(content);
  return showsMedia ? toolContent(content.map(blockOf)) : content;
}

export function textOf(content: ContentBlock[]): string {
  return content.map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n');
}

function blockOf(part: ContentBlock): ResultBlocks[number] {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const { data, mimeType } = mediaOf(part) ?? {};
  if (data === undefined) return { type: 'text', text: JSON.stringify(part) };
  const image = IMAGE_TYPES.find((type) => type === mimeType);
  if (image) return { type: 'image', source: { type: 'base64', media_type: image, data } };
  if (mimeType === 'application/pdf') {
    return { type: 'document', source: { type: 'base64', media_type: mimeType, data } };
  }
  return { type: 'text', text: `[Content of type ${mimeType ?? 'unknown'}, which cannot be shown to you]` };
}

function mediaOf(part: ContentBlock): { data: string; mimeType?: string } | undefined {
  if (part.type === 'image' || part.type === 'audio') return part;
  if (part.type === 'resource' && 'blob' in part.resource) return { ...part.resource, data: part.resource.blob };
  return undefined;
}
