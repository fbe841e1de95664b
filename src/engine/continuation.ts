import type { BetaMessageParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { UsageError } from '../base/errors.js';
import { digest } from '../base/json.js';
import type { Block } from '../journal/blocks.js';
import type { Sql } from '../journal/journal.js';
import type { StartedRun } from '../journal/run-state.js';
import { readRunState } from '../journal/run-state.js';
import { isFirstContinuation } from '../journal/runs.js';
import { REAL_RUN, STATE_LOST, textBlocks } from '../model/instructions.js';
import { isThinking } from './cut.js';
import { readMessages } from './transcript.js';

interface EarlierConversation {
  /** A copy, so that the new run stays whole if the earlier run is purged. */
  messages: BetaMessageParam[];
  container: string | null;
  /** Tells Claude what has changed since the earlier run. */
  note: Block[];
}

/** Reads what a run that was started with `--after` inherits from the earlier run. */
export async function readEarlierConversation(sql: Sql, run: StartedRun, after: string): Promise<EarlierConversation> {
  const earlier = await readRunState(sql, after);
  const { execution } = run.plan;
  if (!earlier?.plan || !earlier.position.over || earlier.position.pinned || earlier.plan.execution !== execution) {
    throw new UsageError(`Run "${after}" has no finished conversation with ${execution} execution to continue.`);
  }
  const messages = await readMessages(sql, after, 1, earlier.n);
  // Only one run gets the container, because two would overwrite each other's variables.
  const keepsContainer = execution === 'hosted' && (await isFirstContinuation(sql, run.id, after));
  return {
    messages: digest(earlier.plan) === digest(run.plan) ? messages : withoutThinking(messages),
    container: keepsContainer ? earlier.position.container : null,
    note: textBlocks(!keepsContainer && STATE_LOST, earlier.dryRun && !run.dryRun && REAL_RUN),
  };
}

/** A thinking block is signed over the tools and messages before it, so the API refuses it under another plan. */
function withoutThinking(messages: BetaMessageParam[]): BetaMessageParam[] {
  return messages.flatMap((message): BetaMessageParam | [] => {
    if (message.role !== 'assistant') return message;
    const content = (message.content as Block[]).filter((block) => !isThinking(block));
    return content.length > 0 ? { role: 'assistant', content } : [];
  });
}
