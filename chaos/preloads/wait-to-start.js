// This preload lets a replacement worker start quickly. It does the slow imports, then waits until stdin is closed.

import { text } from 'node:stream/consumers';

// A worker must not outlive the chaos suite.
process.on('disconnect', () => process.exit(1));

await Promise.all([text(process.stdin), import('../../dist/worker/worker.js'), import('@anthropic-ai/sdk')]);
