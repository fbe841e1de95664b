import { announce } from '../calls/announce.js';
import { sweep } from '../calls/quick-reads.js';
import { Catalog } from '../calls/registry.js';
import { answerCalls } from '../calls/run-calls.js';
import { Throttle } from '../calls/throttle.js';
import type { AnthropicClient, Config } from '../definitions/config.js';
import { CANCELLED } from '../definitions/run.js';
import type { StageActivities } from '../definitions/stage.js';
import { advance } from '../engine/advance.js';
import type { Workshop } from '../engine/context.js';
import { Pythons } from '../engine/local/python-pool.js';
import type { Journal } from '../journal/journal.js';
import { stopRun } from '../journal/runs.js';
import { anthropicClientOf } from '../model/client.js';
import type { BatchActivities, RunActivities, ScheduleActivities } from '../workflows/protocol.js';
import { batchActivities } from './batch.js';
import { scheduleActivities } from './schedule.js';
import { stageActivities } from './stage.js';
import { supervised } from './supervised.js';

type Activities = RunActivities & BatchActivities & ScheduleActivities & StageActivities;

export function createActivities(config: Config, journal: Journal): { activities: Activities; close(): void } {
  let client: Promise<AnthropicClient> | undefined;
  const shop: Workshop = {
    config,
    journal,
    catalog: new Catalog(config),
    throttle: new Throttle(journal),
    pythons: new Pythons(config, journal),
    anthropic: () => (client ??= anthropicClientOf(config)),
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
