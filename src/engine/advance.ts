import { deadlineMarginOf } from '../definitions/config.js';
import { readRunState } from '../journal/run-state.js';
import { setRunWaiting } from '../journal/runs.js';
import type { Step } from '../workflows/protocol.js';
import { begin, open } from './begin.js';
import type { Workshop } from './context.js';
import { end } from './end.js';
import { playCell } from './local/run-cell.js';
import { nextStep } from './next-step.js';
import { pauseStep } from './pause.js';
import { recover, refresh, remind, resume } from './recovery.js';
import { playRound } from './round.js';

/**
 * Makes a run's moves until one is the workflow's to make, with at most one round or one step of a cell among them.
 * Each move is written to the journal before the next is chosen, so a second attempt repeats none of them.
 */
export async function advance(shop: Workshop, id: string, signal: AbortSignal, play?: 'round' | 'cell'): Promise<Step> {
  let mayPlay = play;
  for (;;) {
    const standing = await readRunState(shop.journal, id);
    // Purged, or started by hand with an id that the journal has never had.
    if (!standing) return { kind: 'ended', status: 'failed' };
    const move = nextStep(standing, deadlineMarginOf(shop.config) / 2);
    if (standing.markedWaiting !== (move.kind === 'wait'))
      await setRunWaiting(shop.journal, id, !standing.markedWaiting);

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
        return { kind: 'wait', announce: standing.unannouncedCalls > 0 && shop.config.onWaiting !== undefined };
      case 'ended':
        shop.pythons.close(id);
        return move;
    }
  }
}
