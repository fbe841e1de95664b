// Entries and positions are stored as JSON, so none of their keys can be renamed.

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

/** A run's first entry stores the input as parsed by the job's schema, if parsing changed it. */
interface FirstEntryFields {
  jobInput?: unknown;
}

interface LocalStepFields {
  /** The version of the sandbox's driver that ran the step. It is absent for version 1. */
  driverVersion?: number;
}

/** One entry in a run's log. The transcript is derived from the entries and the calls' outcomes. */
export type EntryBody =
  /** A message to Claude: the prompt, a reminder, or the note that begins a recovery. */
  | (FirstEntryFields & {
      kind: 'message';
      content: BetaContentBlockParam[];
      cut?: Cut;
      /** The transcript of the run that this run continues. */
      earlier?: BetaMessageParam[];
      /** The cause of the recovery that this message begins. */
      recovery?: string;
    })
  /** The API's response, unchanged. The calls of a halted response are never run. */
  | { kind: 'response'; message: BetaMessage; halted?: true }
  /** A pinned script is about to run. */
  | (FirstEntryFields & { kind: 'script'; cell: string; code: string })
  /** A local cell paused to make calls. `now` is the time on its clock, and `asked` is a digest of the calls. */
  | (LocalStepFields & { kind: 'pause'; cell: string; now: number; asked: string })
  /** A local cell ended, or was killed with its process. */
  | (LocalStepFields & {
      kind: 'cell';
      cell: string;
      now: number;
      stdout: string;
      stderr: string;
      returnCode: number;
      killed?: true;
    });

export interface Entry {
  n: number;
  body: EntryBody;
}

/** A cell with no result yet. */
export interface OpenCell {
  id: string;
  /** The number of the entry that contains the cell's code. */
  entry: number;
  /** A digest of the calls in the cell's first pause. */
  firstPause?: string;
}

/** A run's state after an entry. It is enough to continue the run without reading the earlier entries. */
export interface Position {
  /** Set once Claude or the pinned script has finished. */
  over: null | { error: string | null };
  text: string | null;
  cells: OpenCell[];
  container: string | null;
  /** Whether a pinned script drives the run, in place of Claude. */
  pinned: boolean;
  /** False once the API has refused to continue this run from an earlier response. */
  threads: boolean;
  /** The response that the next request can continue from. */
  thread: { id: string; entry: number } | null;
  /** The local Python process has the state left by the entries after `since`, up to and including `at`. */
  python: { since: number; at: number };
  /** The number of the latest call. */
  seq: number;
  /** The number of calls, not counting repeats of lost calls. */
  calls: number;
  rounds: number;
  turns: number;
  recoveries: number;
  lastCut: null | {
    /** The entry that cut the transcript, and the number of the last call before it. */
    entry: number;
    seq: number;
    /** The number of recoveries in a row, before this one, that finished no new call. */
    barren: number;
    /** Whether a retry of the run caused the cut. */
    byRetry: boolean;
  };
  /** The cells that did not run to their end, and whether the latest cell is one of them. */
  unfinishedCells?: UnfinishedCell[];
  lastCellUnfinished?: boolean;
  /** Whether Claude has been reminded to submit an answer, and to finish a cell's work. */
  reminded: boolean;
  remindedOfCell?: boolean;
  /** How many times the run had been retried when the entry was written. */
  retries: number;
}

export interface UnfinishedCell {
  id: string;
  /** An `unawaited` cell reached its last line, but left calls or tasks that it had not awaited. */
  reason: 'lost' | 'killed' | 'raised' | 'unawaited';
  /** The entry that ended it. */
  entry: number;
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
