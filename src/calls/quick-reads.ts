import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isTryAgain } from '../activities/supervised.js';
import type { Workshop } from '../engine/context.js';
import { chunksOf, type Lane, rangesOf } from '../workflows/protocol.js';
import { answerCalls } from './run-calls.js';

/** No call begins after this long, so that a worker that is told to stop soon can. */
const SWEEP_MS = 25_000;

/**
 * Gives each of some lanes' quick reads its first attempt, and returns what is left of the lanes. An activity costs
 * more than such a read does, so they share this one. Each still has its own timeout, and its outcome is journalled
 * as it comes. A call that is left open gets an activity of its own.
 */
export async function sweep(shop: Workshop, runId: string, lanes: Lane[], signal: AbortSignal): Promise<Lane[]> {
  const closesAt = performance.now() + SWEEP_MS;
  let retryAt = 0;
  setMaxListeners(0, signal);

  async function isLeftOpen(seqs: number[]): Promise<boolean> {
    try {
      return (await answerCalls(shop, runId, seqs, signal)) !== undefined;
    } catch (error) {
      if (!isTryAgain(error)) throw error;
      retryAt = Math.max(retryAt, performance.now() + Number(error.nextRetryDelay));
      return true;
    }
  }

  async function sweepLane(lane: Lane): Promise<Lane> {
    const chunks = chunksOf(lane);
    const line = chunks.values();
    const open: number[][] = [];
    async function work(): Promise<void> {
      for (const seqs of line) {
        if (await isLeftOpen(seqs)) open.push(seqs);
        if (performance.now() > closesAt) return;
      }
    }
    await allEnded(Array.from({ length: Math.min(lane.width, chunks.length) }, work));
    const untried = [...line];
    return { ...lane, ranges: rangesOf([...open, ...untried].flat()), sweep: untried.length > 0 };
  }

  const left = await allEnded(lanes.map(sweepLane));
  if (retryAt > performance.now()) await sleep(retryAt - performance.now());
  return left.filter(({ ranges }) => ranges.length > 0);
}

/** `Promise.all`, but it leaves no call running behind a failure. */
async function allEnded<Result>(promises: Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
