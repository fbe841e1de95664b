import { UsageError } from '../base/errors.js';
import { readOpenCall, settleRead } from '../journal/calls.js';
import type { CallReport } from '../workflows/call-group.js';
import { getBackoffMs } from './backoff.js';
import type { CallContext } from './context.js';
import { errorOutcome } from './outcome.js';
import { runReads } from './read.js';
import { runWrite } from './write.js';

/** Runs one call, or one chunk of a bulk tool's calls. Calls that already have an outcome are skipped. */
export async function runCalls(context: CallContext, runId: string, seqs: number[]): Promise<CallReport> {
  const { journal, tools } = context;
  const found = await Promise.all(seqs.map((seq) => readOpenCall(journal, { runId, seq })));
  const calls = found.filter((call) => call !== undefined);
  const [first] = calls;
  if (!first) return undefined;
  if (first.mustStop) return 'stopped';
  if (first.contract === null) {
    const message = `There is no tool named ${first.tool}. Use only the tools that you were given.`;
    await Promise.all(calls.map((call) => settleRead(journal, call, errorOutcome('refused', message))));
    return undefined;
  }

  const registered = tools.find(first.job, first.tool);
  if (registered?.contract !== first.contract) {
    const change = registered ? 'has another schema or effect on' : 'is missing from';
    throw new UsageError(
      `Tool "${first.tool}" of job "${first.job}" ${change} this worker, so it was not called. Deploy the definition that the run began with and retry, or start a new run.`,
    );
  }
  const { tool } = registered;
  if (getBackoffMs(first, tool) > 0) return 'stopped';
  return tool.effect === 'read' ? runReads(context, tool, calls) : runWrite(context, tool, first);
}
