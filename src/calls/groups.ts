import { groupBy } from '../base/group-by.js';
import { type Config, toolTimeoutOf } from '../definitions/config.js';
import type { Tool } from '../definitions/tool.js';
import type { Workshop } from '../engine/context.js';
import type { StartedRun } from '../journal/run-state.js';
import { type Lane, rangesOf } from '../workflows/protocol.js';

/** Over all of a run's lanes. Temporal allows a workflow 2,000 pending activities. */
const MOST_IN_FLIGHT = 500;
const LOCAL_UP_TO_MS = 30_000;
/** The name of a tool that does not exist is Claude's own text, which stays out of history. */
const UNKNOWN_TOOL = { tool: 'unknown', sweep: true, chunk: 1, local: true, timeoutMs: LOCAL_UP_TO_MS };

/** A run's open calls, sorted into one lane for each tool. */
export function lanesOf({ catalog, config }: Workshop, run: StartedRun): Lane[] {
  const byTool = groupBy(run.openCalls, ([, tool]) => tool);
  const share = Math.ceil(MOST_IN_FLIGHT / byTool.size);
  const lanes = [...byTool].map(([name, calls]) => {
    const tool = catalog.find(run.job, name)?.tool;
    const policy = tool ? policyOf(tool, config, share) : { ...UNKNOWN_TOOL, width: share };
    return { ...policy, ranges: rangesOf(calls.map(([seq]) => seq)) };
  });
  // While a local activity runs, the workflow can neither start an ordinary one nor hear of its end.
  const local = lanes.every((lane) => lane.local);
  return lanes.map((lane) => ({ ...lane, local }));
}

function policyOf(tool: Tool, config: Config, share: number): Omit<Lane, 'ranges'> {
  const { name, taskQueue, ratePerSecond } = tool;
  const timeoutMs = toolTimeoutOf(tool, config);
  // A local activity that waited for its tool's limit would hold the workflow task open, and with it the timers
  // and the other lanes.
  const limited = ratePerSecond !== undefined || tool.concurrency !== undefined;
  const quick = tool.effect === 'read' && timeoutMs <= LOCAL_UP_TO_MS && !tool.longRunning && !limited;
  const local = quick && taskQueue === undefined;
  return {
    tool: name,
    sweep: local,
    chunk: tool.runBulk ? (tool.bulkSize ?? 500) : 1,
    width: Math.min(share, tool.concurrency ?? share),
    local,
    timeoutMs,
    taskQueue,
    ratePerSecond,
  };
}
