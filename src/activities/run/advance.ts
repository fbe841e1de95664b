import { marginOf } from '../../definitions/config.js';
import { setIdle } from '../../journal/runs.js';
import { readStanding } from '../../journal/standing.js';
import type { Step } from '../../workflows/protocol.js';
import { pauseStep } from '../call/pause.js';
import { playCell } from '../cell/play.js';
import { playRound } from '../round/play.js';
import type { Workshop } from '../workshop.js';
import { begin, open } from './begin.js';
import { end } from './end.js';
import { nextMove } from './next-move.js';
import { recover, refresh, remind, resume } from './recover.js';

/**
 * Makes a run's moves until one is the workflow's to make, with at most one round or one step of a cell among them.
 * Each move is written to the journal before the next is chosen, so a second attempt repeats none of them.
 */
export async function advance(shop: Workshop, id: string, signal: AbortSignal, play?: 'round' | 'cell'): Promise<Step> {
  let mayPlay = play;
  for (;;) {
    const standing = await readStanding(shop.journal, id);
    // Purged, or started by hand with an id that the journal has never had.
    if (!standing) return { kind: 'ended', status: 'failed' };
    const move = nextMove(standing, marginOf(shop.config) / 2);
    if (standing.idle !== (move.kind === 'wait')) await setIdle(shop.journal, id, !standing.idle);

    switch (move.kind) {
      case 'begin':
        await begin(shop, standing, signal);
        break;
      case 'open':
        await open(shop, move.run, signal);
        break;
      case 'resume':
        await resume(shop, move.run);
        break;
      case 'remind':
        await remind(shop, move.run);
        break;
      case 'recover':
        await recover(shop, move.run, "the tools' results came after the deadline");
        break;
      case 'refresh':
        await refresh(shop, move.run);
        break;
      case 'end':
        await end(shop, standing, move.stop);
        break;
      case 'round':
      case 'cell':
        if (mayPlay !== move.kind) return { kind: move.kind };
        mayPlay = undefined;
        await (move.kind === 'round' ? playRound : playCell)(shop, move.run, signal);
        break;
      case 'pause':
        return pauseStep(shop, move.run, signal);
      case 'hold':
        return move;
      case 'wait':
        shop.pythons.close(id);
        return { kind: 'wait', announce: standing.unannounced > 0 && shop.config.onWaiting !== undefined };
      case 'ended':
        shop.pythons.close(id);
        return move;
    }
  }
}
