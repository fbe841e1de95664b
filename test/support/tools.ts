import { defineTool } from 'durable-ptc';
import { z } from 'zod';

/** Defines a read named `double`. A test passes only the fields that it cares about. */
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

/** Returns Python that calls `double` with 0 to `count - 1` in one pause, and stores the results in `results`. */
export const gather = (count) =>
  `import asyncio\nresults = await asyncio.gather(*[double({'n': n}) for n in range(${count})])`;

/** Returns the content of the last message in the last request. The emulator must have `keepBodies` set. */
export const lastMessageSent = (api) => api.requests.at(-1).body.messages.at(-1).content;

/** Returns the tool results in a conversation that the emulator's model was shown. */
export const toolResultsOf = ({ messages }) =>
  messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');
