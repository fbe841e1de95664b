// Loaded into a worker before its own code. It does the slow imports ahead of time, and waits for stdin to close.

import { text } from 'node:stream/consumers';

// A worker must not outlive the harness.
process.on('disconnect', () => process.exit(1));

await Promise.all([text(process.stdin), import('../dist/worker/worker.js'), import('@anthropic-ai/sdk')]);
