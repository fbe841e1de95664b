import type { BetaMessageParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import type { Block } from '../journal/blocks.js';
import { readEntries } from '../journal/entries.js';
import type { StartedRun } from '../journal/run-state.js';
import { readRunState } from '../journal/run-state.js';
import { isFirstContinuation } from '../journal/runs.js';
import * as notes from '../model/instructions.js';
import type { Workshop } from './context.js';
import { isThinking } from './cut.js';
import { readMessages } from './transcript.js';

interface TakenOver {
  /** A copy, so that purging the earlier run leaves this one whole. */
  messages: BetaMessageParam[];
  container: string | null;
  /** What has changed since. */
  note: Block[];
}

/** What a run takes over from the earlier run that it continues. */
export async function takeOver({ journal }: Workshop, run: StartedRun, id: string): Promise<TakenOver> {
  const before = await readRunState(journal, id);
  const { execution } = run.plan;
  if (!before?.plan || !before.position.over || before.position.pinned || before.plan.execution !== execution) {
    throw new UsageError(`Run "${id}" has no finished conversation with ${execution} execution to continue.`);
  }
  const messages = await readMessages(journal, id, await readEntries(journal, id, 1, before.n));
  // Two runs in one container would overwrite each other's variables.
  const keepsState = execution === 'hosted' && (await isFirstContinuation(journal, run.id, id));
  return {
    messages: digest(before.plan) === digest(run.plan) ? messages : withoutThinking(messages),
    container: keepsState ? before.position.container : null,
    note: notes.text(!keepsState && notes.STATE_LOST, before.dryRun && !run.dryRun && notes.REAL_RUN),
  };
}

/** Thinking is signed over what came before it, and another job has other tools. */
function withoutThinking(messages: BetaMessageParam[]): BetaMessageParam[] {
  return messages.flatMap((message): BetaMessageParam | [] => {
    if (message.role !== 'assistant') return message;
    const content = (message.content as Block[]).filter((block) => !isThinking(block));
    return content.length > 0 ? { role: 'assistant', content } : [];
  });
}
