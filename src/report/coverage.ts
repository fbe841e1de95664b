import { groupBy } from '../base/group-by.js';
import { callId } from '../definitions/ids.js';
import { readFailures } from '../journal/failures.js';
import type { Sql } from '../journal/journal.js';
import { type CallCounts, countCalls } from '../journal/report-queries.js';

export interface ToolCoverage extends Omit<CallCounts, 'runsWithErrors'> {
  failed: number;
  /** The number of corrected calls: a later call did their work. `report --json` prints this name, so it must stay. */
  madeGood: number;
}

/** A report's Coverage section: how many calls each tool received, and which of them failed. */
export interface Coverage {
  tools: ToolCoverage[];
  /** The calls that make a run incomplete. `error` is the message sent to Claude, never the tool's exception. */
  failures: { call: string; tool: string; input: unknown; error: string }[];
}

/** This is the largest PostgreSQL integer. */
const NO_LIMIT = 2 ** 31 - 1;

export async function readCoverage(sql: Sql, runIds: string[]): Promise<Coverage> {
  const tallies = await countCalls(sql, runIds);
  const runsWithFailures = new Set(tallies.flatMap(({ runsWithErrors }) => runsWithErrors));
  const failures: Coverage['failures'] = [];
  for (const runId of runIds.filter((id) => runsWithFailures.has(id))) {
    for (const { seq, tool, input, result } of await readFailures(sql, runId, NO_LIMIT)) {
      failures.push({ call: callId(runId, seq), tool, input, error: result });
    }
  }
  const failuresByTool = groupBy(failures, ({ tool }) => tool);
  const tools = tallies.map(({ runsWithErrors: _, ...tally }) => {
    const failed = failuresByTool.get(tally.tool)?.length ?? 0;
    return { ...tally, failed, madeGood: tally.total - tally.succeeded - tally.declined - tally.open - failed };
  });
  return { tools, failures };
}
