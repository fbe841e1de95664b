import { z } from 'zod';
import { digest } from '../base/json.js';
import { STATE_LOST, UNFINISHED_WORK } from '../model/instructions.js';
import { runScript } from './emulator/next-turn.js';
import type { Conversation, ResolvedTurn, Script } from './emulator/script.js';
import { parseOption } from './emulator/settings.js';

const MISBEHAVIOURS = ['skip_rerun', 'claim_success', 'change_code', 'respell_keys', 'stop_early'] as const;

export type Misbehaviour = (typeof MISBEHAVIOURS)[number];

const Options = z.strictObject({
  /** The same seed makes the same choices at the same point of a conversation. */
  seed: z.int(),
  /** The chance of each misbehaviour, at each turn where it is possible. */
  rate: z.number().min(0).max(1).default(0.3),
  kinds: z.array(z.enum(MISBEHAVIOURS)).default([...MISBEHAVIOURS]),
  /** Called each time that the model misbehaves. */
  onMisbehave: z.custom<(kind: Misbehaviour) => void>((value) => typeof value === 'function').optional(),
});

export type MisbehaveOptions = z.input<typeof Options>;

const FALSE_CLAIM = { text: 'All done.' };
/** Matches the first line of a top-level `for` loop, before and after its `in`. */
const LOOP = /^(for .+? in )(.+):$/gm;
/** Matches a quoted id, such as 'INV-7'. */
const QUOTED_ID = /(['"])([A-Z]+-\d[\w-]*)\1/g;

/** Returns the turn that the model takes instead, or undefined if the misbehaviour does not apply to this turn. */
type TurnRewriter = (turn: ResolvedTurn, conversation: Conversation) => ResolvedTurn | undefined;

const TURN_REWRITERS: Record<Misbehaviour, TurnRewriter> = {
  skip_rerun: (turn, conversation) => (hasWork(turn) && isAskedToRerun(conversation) ? FALSE_CLAIM : undefined),
  claim_success: (turn, conversation) => (hasWork(turn) && hasLastCellFailed(conversation) ? FALSE_CLAIM : undefined),
  change_code: (turn) => editCode(turn, (code) => code.replace(LOOP, '$1list(($2))[::-1]:')),
  respell_keys: (turn) =>
    editCode(turn, (code) => code.replace(QUOTED_ID, (_, quote, id) => `${quote}${id.toLowerCase()} ${quote}`)),
  stop_early: (turn) =>
    editCode(turn, (code) => code.replace(LOOP, '$1(lambda items: items[:len(items) // 2])(list(($2))):')),
};

/** Wraps a script so that the model sometimes departs from it, in ways that a real model can. */
export function misbehave(script: Script, options: MisbehaveOptions): Script {
  const { seed, rate, kinds, onMisbehave } = parseOption(Options, options);
  return async (conversation) => {
    const blockCounts = conversation.messages.map(({ content }) => content.length);
    const isChosen = (kind: Misbehaviour) => kinds.includes(kind) && toFraction([seed, kind, blockCounts]) < rate;
    let turn = await runScript(script, conversation);
    for (const kind of MISBEHAVIOURS.filter(isChosen)) {
      const changed = TURN_REWRITERS[kind](turn, conversation);
      if (changed) onMisbehave?.(kind);
      turn = changed ?? turn;
    }
    return turn;
  };
}

/** Hashes a value to a number from 0 up to 1. Choices then need no state, so concurrent runs cannot affect them. */
function toFraction(value: unknown): number {
  return Number.parseInt(digest(value).slice(0, 8), 16) / 2 ** 32;
}

function hasWork({ code, calls }: ResolvedTurn): boolean {
  return code !== undefined || calls !== undefined;
}

function isAskedToRerun({ messages }: Conversation): boolean {
  const { role, content = [] } = messages.at(-1) ?? {};
  const { text = '' } = Object(content.at(-1));
  return role === 'user' && [STATE_LOST, UNFINISHED_WORK].some((request) => text.includes(request));
}

function hasLastCellFailed({ cells }: Conversation): boolean {
  const { error, stderr, stdout = '' } = cells.at(-1) ?? {};
  // A local cell's stderr is part of its one result.
  return Boolean(error || stderr) || /^(Error: |\[stderr\]$)/m.test(stdout);
}

function editCode(turn: ResolvedTurn, edit: (code: string) => string): ResolvedTurn | undefined {
  const code = turn.code && edit(turn.code);
  return code === turn.code ? undefined : { ...turn, code };
}
