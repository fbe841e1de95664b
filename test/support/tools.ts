import { defineTool } from 'durable-ptc';
import { z } from 'zod';

/** A read named `double`, with whatever fields a test cares about. */
export const toolWith = (fields?) =>
  defineTool({
    name: 'double',
    description: 'Doubles a number.',
    input: z.object({ n: z.number() }),
    effect: 'read',
    run: ({ n }) => n * 2,
    ...fields,
  });

export const double = toolWith({ callers: 'both' });

/** Python that calls `double` with 0 to `count - 1` at once, and leaves the results in `results`. */
export const gather = (count) =>
  `import asyncio\nresults = await asyncio.gather(*[double({'n': n}) for n in range(${count})])`;

/** The content of the last message of the API's last request. The emulator needs `keepBodies`. */
export const lastSent = (api) => api.requests.at(-1).body.messages.at(-1).content;
