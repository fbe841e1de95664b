import { log, metricMeter } from '@temporalio/activity';
import { announceWaitingCalls } from '../calls/on-waiting.js';
import { runQuickReads } from '../calls/quick-reads.js';
import { ToolRegistry } from '../calls/registry.js';
import { runCalls } from '../calls/run-calls.js';
import { RunInputs } from '../calls/run-inputs.js';
import { Slots } from '../calls/slots.js';
import { Throttle } from '../calls/throttle.js';
import type { AnthropicClient, Config } from '../definitions/config.js';
import { CANCELLED } from '../definitions/run.js';
import type { StageActivities } from '../definitions/stage.js';
import { advance } from '../engine/advance.js';
import { PythonPool } from '../engine/local/python-pool.js';
import type { Journal } from '../journal/journal.js';
import { stopRun } from '../journal/runs.js';
import { getAnthropicClient } from '../model/client.js';
import { Metrics } from '../telemetry/metrics.js';
import type { BatchActivities, RunActivities, ScheduleActivities } from '../workflows/protocol.js';
import { READ_JOURNAL } from '../workflows/protocol.js';
import { batchActivities } from './batch.js';
import { runActivity, type SharedContext } from './run-activity.js';
import { scheduleActivities } from './schedule.js';
import { stageActivities } from './stage.js';

type Activities = RunActivities & BatchActivities & ScheduleActivities & StageActivities;

export function createActivities(config: Config, journal: Journal): { activities: Activities; close(): void } {
  let client: Promise<AnthropicClient> | undefined;
  const metrics = new Metrics(metricMeter);
  const shared: SharedContext = {
    config,
    journal,
    log,
    metrics,
    tools: new ToolRegistry(config),
    throttle: new Throttle(new Slots(journal), metrics),
    runInputs: new RunInputs(journal),
    pythonPool: new PythonPool(config, journal),
    anthropic: () => (client ??= getAnthropicClient(config)),
  };
  const readJournal = { kind: READ_JOURNAL } as const;
  return {
    activities: {
      ptcReview: (id) => runActivity(shared, id, readJournal, (context) => advance(context, id)),
      ptcRound: (id) => runActivity(shared, id, readJournal, (context) => advance(context, id, 'round')),
      ptcCell: (id) => runActivity(shared, id, readJournal, (context) => advance(context, id, 'cell')),
      ptcSweep: (id, groups) => runActivity(shared, id, [], (context) => runQuickReads(context, id, groups)),
      ptcCall: (id, seqs) => runActivity(shared, id, 'stopped', (context) => runCalls(context, id, seqs)),
      ptcAnnounce: (id) => runActivity(shared, id, undefined, (context) => announceWaitingCalls(context, id)),
      ptcCancel: (id) => runActivity(shared, id, undefined, () => stopRun(journal, id, CANCELLED)),
      ...batchActivities(journal),
      ...scheduleActivities(shared),
      ...stageActivities(shared),
    },
    close: () => shared.pythonPool.closeAll(),
  };
}
