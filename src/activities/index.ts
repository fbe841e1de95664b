import type { AnthropicClient, Config } from '../definitions/config.js';
import { anthropicOf } from '../definitions/platform.js';
import { CANCELLED } from '../definitions/run.js';
import type { StageActivities } from '../definitions/stage.js';
import type { Journal } from '../journal/journal.js';
import { stopRun } from '../journal/runs.js';
import type { BatchActivities, RunActivities, ScheduleActivities } from '../workflows/protocol.js';
import { batchActivities } from './batch/index.js';
import { answerCalls } from './call/answer.js';
import { Catalog } from './call/catalog.js';
import { sweep } from './call/sweep.js';
import { Throttle } from './call/throttle.js';
import { Pythons } from './cell/pythons.js';
import { stageActivities } from './pipeline/index.js';
import { advance } from './run/advance.js';
import { announce } from './run/announce.js';
import { scheduleActivities } from './schedule/index.js';
import { supervised } from './supervised.js';
import type { Workshop } from './workshop.js';

type Activities = RunActivities & BatchActivities & ScheduleActivities & StageActivities;

export function createActivities(config: Config, journal: Journal): { activities: Activities; close(): void } {
  let client: Promise<AnthropicClient> | undefined;
  const shop: Workshop = {
    config,
    journal,
    catalog: new Catalog(config),
    throttle: new Throttle(journal),
    pythons: new Pythons(config, journal),
    anthropic: () => (client ??= anthropicOf(config)),
  };
  const lookAgain = { kind: 'review' } as const;
  return {
    activities: {
      ...batchActivities(shop),
      ...scheduleActivities(shop),
      ...stageActivities(shop),
      ptcReview: (id) => supervised(journal, id, lookAgain, (signal) => advance(shop, id, signal)),
      ptcRound: (id) => supervised(journal, id, lookAgain, (signal) => advance(shop, id, signal, 'round')),
      ptcCell: (id) => supervised(journal, id, lookAgain, (signal) => advance(shop, id, signal, 'cell')),
      ptcSweep: (id, lanes) => supervised(journal, id, [], (signal) => sweep(shop, id, lanes, signal)),
      ptcCall: (id, seqs) => supervised(journal, id, 'stopped', (signal) => answerCalls(shop, id, seqs, signal)),
      ptcAnnounce: (id) => supervised(journal, id, undefined, () => announce(shop, id)),
      ptcCancel: (id) => supervised(journal, id, undefined, () => stopRun(journal, id, CANCELLED)),
    },
    close: () => shop.pythons.closeAll(),
  };
}
