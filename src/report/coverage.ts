import { groupBy } from '../base/group-by.js';
import { callId } from '../definitions/ids.js';
import { readFailures } from '../journal/failures.js';
import type { Sql } from '../journal/journal.js';
import { type Tally, tallyCalls } from '../journal/report-queries.js';

export interface ToolCoverage extends Omit<Tally, 'faultyRuns'> {
  failed: number;
  /** Those that failed or were refused, and that a later call made up for. */
  madeGood: number;
}

export interface Coverage {
  tools: ToolCoverage[];
  /** Every call that leaves a gap. `error` is what Claude was told, and never what the tool threw. */
  failures: { call: string; tool: string; input: unknown; error: string }[];
}

const ALL = 2 ** 31 - 1;

export async function readCoverage(sql: Sql, runIds: string[]): Promise<Coverage> {
  const tallies = await tallyCalls(sql, runIds);
  const faulty = new Set(tallies.flatMap(({ faultyRuns }) => faultyRuns));
  const failures: Coverage['failures'] = [];
  for (const runId of runIds.filter((id) => faulty.has(id))) {
    for (const { seq, tool, input, result } of await readFailures(sql, runId, ALL)) {
      failures.push({ call: callId(runId, seq), tool, input, error: result });
    }
  }
  const byTool = groupBy(failures, ({ tool }) => tool);
  const tools = tallies.map(({ faultyRuns: _, ...tally }) => {
    const failed = byTool.get(tally.tool)?.length ?? 0;
    return { ...tally, failed, madeGood: tally.total - tally.succeeded - tally.declined - tally.open - failed };
  });
  return { tools, failures };
}
