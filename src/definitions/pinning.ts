export interface Pin {
  id: string;
  job: string;
  /** The text of the Python file. */
  script: string;
  /** Every text and number that is written into it. */
  literals: Literal[];
  /** What its reviewer should know, such as that it will be refused for another input. */
  warnings: string[];
}

export interface VerifyOptions {
  /** The path of a script to replay in place of the run's cells: a pinned one, after an edit. */
  pinned?: string;
}

export interface Verification {
  id: string;
  /** Whether the run's output follows from the recorded results of its calls. */
  verified: boolean;
  /** How many were replayed. */
  cells: number;
  calls: number;
  /** The first place where the output does not follow. */
  mismatch: Mismatch | null;
  /** What the replay could not check. */
  warnings: string[];
}

export interface Mismatch {
  kind: 'unrecorded_call' | 'missing_call' | 'stdout' | 'error' | 'output' | 'not_computed';
  /** The cell's number, from 1, where one is at fault. */
  cell: number | null;
  message: string;
}

export interface Literal {
  line: number;
  /** Text is as it is written, escapes and all. `date(2026, 3, 1)` counts as the text `2026-03-01`. */
  value: string | number;
}
