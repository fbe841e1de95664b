export interface Pin {
  /** The id of the run that was pinned. */
  id: string;
  job: string;
  /** The text of the Python file. */
  script: string;
  /** Every string and number literal in the script. */
  literals: Literal[];
  /** What the script's reviewer should know, such as that it will be refused for another input. */
  warnings: string[];
}

export interface Literal {
  line: number;
  /** A string keeps its escape sequences as written. `date(2026, 3, 1)` is listed as the string `2026-03-01`. */
  value: string | number;
}

export interface VerifyOptions {
  /** The path of a script, such as an edited pinned script, to replay. The default is to replay the run's own cells. */
  pinned?: string;
}

export interface Verification {
  id: string;
  /** Whether replaying the code against the recorded call results reproduces the run's output. */
  verified: boolean;
  /** The number of cells that were replayed. */
  cells: number;
  /** The number of recorded calls that the replay made. */
  calls: number;
  /** The first difference between the replay and the recorded run, or null if there is none. */
  mismatch: Mismatch | null;
  /** What the replay could not check. */
  warnings: string[];
}

export interface Mismatch {
  kind: 'unrecorded_call' | 'missing_call' | 'stdout' | 'error' | 'output' | 'not_computed';
  /** The number of the cell that differs, counting from 1. It is null if the mismatch is not in a particular cell. */
  cell: number | null;
  message: string;
}
