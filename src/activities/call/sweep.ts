import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Ranges, rangesOf, type SweepReport, seqsOf } from '../../workflows/protocol.js';
import { isTryAgain } from '../supervised.js';
import type { Workshop } from '../workshop.js';
import { answerCalls } from './answer.js';

/** No call begins after this long, so that a worker that is told to stop soon can. */
const SWEEP_MS = 25_000;

/**
 * Gives each of a tool's quick reads its first attempt, `width` at a time. An activity costs more than such a read
 * does, so they share this one; each still has its own timeout, and its outcome is journalled as it comes.
 * A call that is left open gets an activity of its own.
 */
export async function sweep(
  shop: Workshop,
  runId: string,
  ranges: Ranges,
  width: number,
  signal: AbortSignal,
): Promise<SweepReport> {
  const seqs = seqsOf(ranges);
  const line = seqs.values();
  const open: number[] = [];
  const closesAt = performance.now() + SWEEP_MS;
  let retryAt = 0;
  setMaxListeners(0, signal);

  async function work(): Promise<void> {
    for (const seq of line) {
      try {
        if (await answerCalls(shop, runId, [seq], signal)) open.push(seq);
      } catch (error) {
        if (!isTryAgain(error)) throw error;
        open.push(seq);
        retryAt = Math.max(retryAt, performance.now() + Number(error.nextRetryDelay));
      }
      if (performance.now() > closesAt) return;
    }
  }

  const ends = await Promise.allSettled(Array.from({ length: Math.min(width, seqs.length) }, work));
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
  if (retryAt > performance.now()) await sleep(retryAt - performance.now());
  return { tried: rangesOf(open), untried: rangesOf([...line]) };
}
