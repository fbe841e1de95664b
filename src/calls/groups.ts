import { groupBy } from '../base/group-by.js';
import type { Config } from '../definitions/config.js';
import { getToolTimeoutMs } from '../definitions/config.js';
import type { Tool } from '../definitions/tool.js';
import type { RunState } from '../journal/run-state.js';
import type { CallGroup } from '../workflows/call-group.js';
import { toRanges } from '../workflows/call-group.js';
import { getBackoffMs } from './backoff.js';
import type { CallContext } from './context.js';
import { getConcurrency } from './throttle.js';

/** The limit on a run's calls in flight, across all its tools. Temporal allows a workflow 2,000 pending activities. */
const MAX_IN_FLIGHT = 500;
const DEFAULT_BULK_SIZE = 500;
const MAX_QUICK_TIMEOUT_MS = 30_000;

/**
 * The policy for calls of a tool that does not exist. Claude made up that name, so it is replaced: no text from Claude
 * may enter a workflow's history.
 */
const UNKNOWN_TOOL = { tool: 'unknown', sweep: true, chunk: 1, timeoutMs: MAX_QUICK_TIMEOUT_MS };

/** Groups a run's open calls by tool, and says how to run each group. Tools that are backing off are left out. */
export function groupOpenCalls({ tools, config }: Pick<CallContext, 'tools' | 'config'>, run: RunState): CallGroup[] {
  const byTool = groupBy(run.openCalls, ([, tool]) => tool);
  const width = Math.ceil(MAX_IN_FLIGHT / byTool.size);
  const groups = [...byTool].flatMap(([name, calls]) => {
    const tool = tools.find(run.job, name)?.tool;
    if (tool && getBackoffMs(run, tool) > 0) return [];
    const policy = tool ? schedulingPolicy(tool, config, width) : { ...UNKNOWN_TOOL, width };
    return { ...policy, ranges: toRanges(calls.map(([seq]) => seq)) };
  });
  // While a local activity runs, the workflow can neither start an ordinary activity nor see one end.
  const local = groups.every((group) => group.sweep);
  return groups.map((group) => ({ ...group, local }));
}

function schedulingPolicy(tool: Tool, config: Config, maxWidth: number): Omit<CallGroup, 'ranges' | 'local'> {
  const { name, effect, longRunning, taskQueue, ratePerSecond } = tool;
  const concurrency = getConcurrency(tool);
  const timeoutMs = getToolTimeoutMs(tool, config);
  // A local activity that waited for its tool's limit would block the workflow's timers and its other groups.
  const limited = ratePerSecond !== undefined || concurrency !== undefined;
  const isQuickRead =
    effect === 'read' && timeoutMs <= MAX_QUICK_TIMEOUT_MS && !longRunning && !limited && taskQueue === undefined;
  const chunk = tool.runBulk ? (tool.bulkSize ?? DEFAULT_BULK_SIZE) : 1;
  const width = Math.min(maxWidth, concurrency ?? maxWidth);
  return { tool: name, sweep: isQuickRead, chunk, width, timeoutMs, taskQueue, ratePerSecond };
}
