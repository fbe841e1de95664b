import { UsageError } from '../base/errors.js';
import type { Workshop } from '../engine/context.js';
import { type OpenCall, readOpenCall, settleRead } from '../journal/calls.js';
import type { CallReport } from '../workflows/protocol.js';
import { errorOutcome } from './outcome.js';
import { performReads } from './read.js';
import { type Admitted, admit } from './validate.js';
import { performWrite } from './write.js';

/** Brings one call, or a bulk tool's chunk of them, to an outcome. A call that has one already is left alone. */
export async function answerCalls(
  shop: Workshop,
  runId: string,
  seqs: number[],
  signal: AbortSignal,
): Promise<CallReport> {
  const { journal, catalog } = shop;
  const found = await Promise.all(seqs.map((seq) => readOpenCall(journal, { runId, seq })));
  const calls = found.filter((call) => call !== undefined);
  const [first] = calls;
  if (!first) return undefined;
  if (first.mustStop) return 'stopped';

  if (first.contract === null) {
    const outcome = errorOutcome(
      'refused',
      `There is no tool named ${first.tool}. Use only the tools that you were given.`,
    );
    await Promise.all(calls.map((call) => settleRead(journal, call, outcome)));
    return undefined;
  }
  const listed = catalog.find(first.job, first.tool);
  if (listed?.contract !== first.contract)
    throw changedTool(first, listed ? 'has another schema or effect on' : 'is missing from');
  const { tool } = listed;
  if (tool.effect !== 'read') return performWrite(shop, tool, first);

  const checked = await Promise.all(
    calls.map(async (call) => {
      const admitted = await admit(tool, call);
      if ('call' in admitted) return admitted;
      await settleRead(journal, call, admitted);
      return undefined;
    }),
  );
  const admitted = checked.filter((each): each is Admitted => each !== undefined);
  if (!admitted[0]) return undefined;
  return performReads(shop, tool, admitted, signal);
}

function changedTool({ tool, job }: OpenCall, how: string): UsageError {
  return new UsageError(
    `Tool "${tool}" of job "${job}" ${how} this worker, so it was not called. Deploy the definition that the run began with and retry, or start a new run.`,
  );
}
