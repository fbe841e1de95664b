import { extname } from 'node:path';
import type { FileMetadata } from '@anthropic-ai/sdk/resources/files';
import { LRUCache } from 'lru-cache';
import { ApiError } from './api-error.js';
import { newId } from './ids.js';

const MIME_TYPES: Record<string, string> = {
  '.csv': 'text/csv',
  '.json': 'application/json',
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.txt': 'text/plain',
};

/** Stores the files that scripted cells wrote, for the Files API to serve. */
export class FileStore {
  readonly #files = new LRUCache<string, { metadata: FileMetadata; content: Buffer }>({ max: 10_000 });

  add(filename: string, data: string | Uint8Array): string {
    const content = Buffer.from(data);
    const metadata: FileMetadata = {
      type: 'file',
      id: newId('file'),
      filename,
      mime_type: MIME_TYPES[extname(filename)] ?? 'application/octet-stream',
      size_bytes: content.length,
      created_at: new Date().toISOString(),
      downloadable: true,
    };
    this.#files.set(metadata.id, { metadata, content });
    return metadata.id;
  }

  get(id: string) {
    const file = this.#files.get(id);
    if (!file) throw new ApiError(404, `File not found: ${id}`);
    return file;
  }
}
