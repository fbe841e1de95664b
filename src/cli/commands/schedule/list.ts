import { formatCount } from '../../../base/format.js';
import type { ListedSchedule } from '../../../client/schedules/sync.js';
import { renderTable } from '../../render.js';
import { type GlobalOptions, print } from '../../terminal.js';
import { withProjectWorkspace } from '../../workspace.js';

export default function list(options: GlobalOptions): Promise<void> {
  return withProjectWorkspace(options, async ({ client }) => print(options, await client.schedules.list(), render));
}

function render(schedules: ListedSchedule[]): string {
  if (schedules.length === 0) return 'Temporal has no schedule for this config. Run `durable-ptc schedule sync`.';
  const rows = schedules.map(({ job, cron, timezone, paused, next, recent }) => [
    job,
    cron,
    timezone,
    paused ? 'paused' : (next[0]?.replace('.000', '') ?? 'never'),
    recent.at(-1) ?? '',
  ]);
  const warnings = schedules
    .filter(({ missed }) => missed > 0)
    .map(({ job, missed }) => `Temporal missed ${formatCount(missed, 'firing')} of ${job}. Run a backfill.`);
  return [renderTable([['JOB', 'CRON', 'TIME ZONE', 'NEXT', 'LATEST'], ...rows]), ...warnings].join('\n\n');
}
