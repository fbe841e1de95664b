import type { ItemResult } from '../definitions/batch.js';
import type { Status, Usage } from '../definitions/run.js';
import type { CallRecord, PauseCounts, RunRecord } from '../journal/report-queries.js';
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
  /** The file's content, or null if there is a `problem`. */
  base64: string | null;
  problem: string | null;
}

export interface Changes extends Differences {
  against: { id: string; status: Status; asOf: string };
}

export interface ReportHeader {
  id: string;
  job: string;
  status: Status;
  error: string | null;
  dryRun: boolean;
  asOf: string;
  startedAt: string | null;
  endedAt: string | null;
  usage: Usage;
}

/** The fields that runs and batches share. A report is plain JSON, with timestamps as ISO 8601 text. */
interface BaseReport extends ReportHeader {
  reportedAt: string;
  findings: Findings;
  /** The differences from the `against` run or batch, or null without that option. */
  changes: Changes | null;
  coverage: Coverage;
  rounds: number;
  recoveries: number;
  /** For a batch, these are the cells of a single item. */
  cells: CellRecord[];
  files: FileRecord[];
  effects: EffectRecord[];
  models: string[];
  /** Whether a pinned script ran. */
  pinned: boolean;
  /** Whether the model was emulated, in which case tokens and cost are estimates. */
  estimated: boolean;
}

export interface RunReport extends BaseReport, Pick<RunRecord, 'input' | 'output' | 'text'> {
  kind: 'run';
  timeline: TimelineEvent[];
  calls: CallRecord[];
}

export type ItemRecord = ItemResult & Pick<RunRecord, 'text' | 'usage' | 'recoveries' | 'startedAt' | 'endedAt'>;

export interface BatchReport extends BaseReport {
  kind: 'batch';
  items: ItemRecord[];
  pauses: PauseCounts;
  /** The id of the item that `cells` belongs to. */
  cellsOf: string | null;
}

export type Report = RunReport | BatchReport;
