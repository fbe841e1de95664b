import { type Config, timeoutOf } from '../../definitions/config.js';
import type { Tool } from '../../definitions/tool.js';
import type { Lane } from '../../workflows/protocol.js';
import type { Underway } from '../run/next-move.js';
import type { Workshop } from '../workshop.js';

/** Over all of a run's lanes. Temporal allows a workflow 2,000 pending activities. */
const MOST_IN_FLIGHT = 500;
const LOCAL_UP_TO_MS = 30_000;

/** A run's open calls, sorted into one lane for each tool. */
export function lanesOf({ catalog, config }: Workshop, run: Underway): Lane[] {
  const ranges = new Map<string, Lane['ranges']>();
  for (const [seq, name] of run.open) {
    const lane = ranges.get(name) ?? [];
    const last = lane.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else lane.push([seq, seq]);
    ranges.set(name, lane);
  }
  const share = Math.ceil(MOST_IN_FLIGHT / ranges.size);
  return [...ranges].map(([name, ranges]) => {
    const tool = catalog.find(run.job, name)?.tool;
    // The name of a tool that does not exist is Claude's own text, which stays out of history.
    if (!tool) return { tool: 'unknown', ranges, chunk: 1, width: share, local: true, timeoutMs: LOCAL_UP_TO_MS };
    return { ranges, ...policyOf(tool, config, share) };
  });
}

function policyOf(tool: Tool, config: Config, share: number): Omit<Lane, 'ranges'> {
  const { name, taskQueue, ratePerSecond } = tool;
  const timeoutMs = timeoutOf(tool, config);
  // A local activity holds back the workflow's timers, which a paced lane needs.
  const quick = tool.effect === 'read' && timeoutMs <= LOCAL_UP_TO_MS && !tool.longRunning && !ratePerSecond;
  return {
    tool: name,
    chunk: tool.runBulk ? (tool.bulkSize ?? 500) : 1,
    width: Math.min(share, tool.concurrency ?? share),
    local: quick && taskQueue === undefined,
    timeoutMs,
    taskQueue,
    ratePerSecond,
  };
}
