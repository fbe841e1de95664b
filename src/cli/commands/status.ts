import type { Run } from '../../definitions/run.js';
import { printRun } from '../follow.js';
import { renderTable, renderUsage, renderWaiting } from '../render.js';
import { type GlobalOptions, print } from '../terminal.js';
import { inJournal } from '../workspace.js';

export default function status(options: GlobalOptions, id?: string): Promise<void> {
  return inJournal(options, async ({ client }) => {
    if (id === undefined) print(options, await client.list(), renderList);
    else printRun(options, await client.status(id));
  });
}

function renderList(runs: Run[]): string {
  if (runs.length === 0) return 'There are no runs yet.';
  const rows = runs.map(({ id, job, status, calls, usage }) => [
    id,
    job,
    status,
    String(calls.total),
    renderUsage(usage),
  ]);
  const waiting = runs.flatMap((run) => run.waiting.map(renderWaiting));
  return [renderTable([['ID', 'JOB', 'STATUS', 'CALLS', 'USAGE'], ...rows]), ...waiting].join('\n\n');
}
