import type {
  BetaContentBlockParam,
  BetaMessage,
  BetaMessageParam,
} from '@anthropic-ai/sdk/resources/beta/messages/messages';

/** The first block that is no longer part of the transcript. */
export interface Cut {
  entry: number;
  block: number;
}

/** A first entry has the run's input as the job's schema left it, where that is not as it was given. */
interface Opening {
  jobInput?: unknown;
}

/** One line of a run's log. The transcript is worked out from these and the calls' outcomes. */
export type EntryBody =
  /** Our words to Claude: the prompt, a reminder, or the note that begins a recovery. */
  | (Opening & {
      kind: 'message';
      content: BetaContentBlockParam[];
      cut?: Cut;
      earlier?: BetaMessageParam[];
      recovery?: string;
    })
  /** The API's response, unchanged. The calls of a halted response are never run. */
  | { kind: 'response'; message: BetaMessage; halted?: true }
  /** A pinned script is to be run. */
  | (Opening & { kind: 'script'; cell: string; code: string })
  /** A local cell asked for calls. `now` is what its clock showed, and `asked` a digest of the calls. */
  | { kind: 'pause'; cell: string; now: number; asked: string }
  /** A local cell ended, or was killed with its process. */
  | { kind: 'cell'; cell: string; now: number; stdout: string; stderr: string; returnCode: number; killed?: true };

export interface Entry {
  n: number;
  body: EntryBody;
}

/** A cell with no result yet. */
export interface OpenCell {
  id: string;
  /** The entry that holds its code. */
  entry: number;
  /** A digest of the calls that it first asked for. */
  firstPause?: string;
}

/** Where a run stands after an entry: all that is needed to go on without reading the entries before it. */
export interface Position {
  /** Set once Claude, or the pinned script, has no more to say. */
  over: null | { error: string | null };
  text: string | null;
  cells: OpenCell[];
  container: string | null;
  /** Whether a pinned script, and not Claude, is in charge. */
  pinned: boolean;
  /** False once the API has refused to thread this run. */
  threads: boolean;
  /** The response that the next request can continue from. */
  thread: { id: string; entry: number } | null;
  /** The local Python process holds what the entries after `since` did, up to `at`. */
  python: { since: number; at: number };
  /** The number of the latest call. */
  seq: number;
  /** Without repeats of lost calls. */
  calls: number;
  rounds: number;
  turns: number;
  recoveries: number;
  lastCut: null | {
    /** The entry that made it, and the last call before it. */
    entry: number;
    seq: number;
    /** How many recoveries in a row, before this one, finished no new call. */
    barren: number;
    byRetry: boolean;
  };
  reminded: boolean;
  /** How often the run had been retried when the entry was written. */
  retries: number;
}

export const INITIAL_POSITION: Position = {
  over: null,
  text: null,
  cells: [],
  container: null,
  pinned: false,
  threads: true,
  thread: null,
  python: { since: 0, at: 0 },
  seq: 0,
  calls: 0,
  rounds: 0,
  turns: 0,
  recoveries: 0,
  lastCut: null,
  reminded: false,
  retries: 0,
};
