import type { ItemResult } from '../definitions/batch.js';
import type { Status, Usage } from '../definitions/run.js';
import type { CallRecord, PauseTally, RunRecord } from '../journal/report-queries.js';
import type { CellRecord } from './cells.js';
import type { Differences } from './changes.js';
import type { Coverage } from './coverage.js';
import type { EffectRecord } from './effects.js';
import type { Findings } from './findings.js';
import type { TimelineEvent } from './timeline.js';

export interface FileRecord {
  id: string;
  runId: string;
  cell: string;
  name: string | null;
  bytes: number | null;
  /** Null where there is a `problem`. */
  base64: string | null;
  problem: string | null;
}

export interface Changes extends Differences {
  against: { id: string; status: Status; asOf: string };
}

/** What a run and a batch have in common. It is all plain JSON, with instants as ISO 8601 text. */
interface Evidence {
  id: string;
  job: string;
  status: Status;
  error: string | null;
  dryRun: boolean;
  asOf: string;
  startedAt: string | null;
  endedAt: string | null;
  reportedAt: string;
  findings: Findings;
  /** Null unless the report was made against an earlier one. */
  changes: Changes | null;
  coverage: Coverage;
  rounds: number;
  recoveries: number;
  /** For a batch, those of one item. */
  cells: CellRecord[];
  files: FileRecord[];
  effects: EffectRecord[];
  models: string[];
  /** Whether a pinned script ran. */
  pinned: boolean;
  usage: Usage;
  /** Whether the emulator played the model, which makes tokens and cost estimates. */
  estimated: boolean;
}

export interface RunReport extends Evidence, Pick<RunRecord, 'input' | 'output' | 'text'> {
  kind: 'run';
  timeline: TimelineEvent[];
  calls: CallRecord[];
}

export type ItemRecord = ItemResult & Pick<RunRecord, 'text' | 'usage' | 'recoveries' | 'startedAt' | 'endedAt'>;

export interface BatchReport extends Evidence {
  kind: 'batch';
  items: ItemRecord[];
  pauses: PauseTally;
  /** The item whose `cells` are given. */
  cellsOf: string | null;
}

export type Report = RunReport | BatchReport;
