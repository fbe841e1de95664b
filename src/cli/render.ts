import { formatCount, formatDollars, joinParagraphs, joinPhrases } from '../base/wording.js';
import { hasEnded, type Run, type Status, type Usage, type WaitingCall } from '../definitions/run.js';

const MOST_LISTED = 10;

export const EXIT_STATUS: Record<Status, number> = {
  running: 0,
  waiting: 0,
  completed: 0,
  failed: 1,
  cancelled: 1,
  incomplete: 3,
};

export function tokensIn({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Usage): number {
  return inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens;
}

export function renderUsage(usage: Usage): string {
  return `${formatCount(tokensIn(usage), 'token')}, ${usage.costUsd === null ? 'cost unknown' : formatDollars(usage.costUsd)}`;
}

/** An id as a shell takes it. */
export function quoted(id: string): string {
  return /^\w[\w./:@#+-]*$/.test(id) ? id : `'${id.replaceAll("'", `'\\''`)}'`;
}

export function renderCall({ call, tool, input }: Omit<WaitingCall, 'reason'>): string {
  return `${call}  ${tool} ${JSON.stringify(input)}`;
}

export function renderWaiting(call: WaitingCall): string {
  const id = quoted(call.call);
  return call.reason === 'approval'
    ? `Needs approval: ${renderCall(call)}\n  durable-ptc approve ${id}   or   durable-ptc reject ${id}`
    : `In doubt: ${renderCall(call)}\n  Check the other system, then: durable-ptc resolve ${id} --done JSON   or   --not-done`;
}

/** `clock` adds the time left in the pause, which changes every second. */
export function renderProgress({ status, rounds, recoveries, progress, usage, waiting }: Run, clock = true): string {
  const { calls, msLeft = null, notice } = progress ?? {};
  const seconds = Math.ceil((msLeft ?? 0) / 1000);
  const timeLeft = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left in the pause`;
  return joinPhrases(
    rounds > 0 && `round ${rounds}`,
    calls?.total && `${calls.done}/${calls.total} calls`,
    msLeft === 0 ? 'parked' : clock && msLeft !== null && timeLeft,
    status === 'waiting' && `${formatCount(waiting.length, 'call')} waiting for a person`,
    recoveries > 0 && formatCount(recoveries, 'recovery', 'recoveries'),
    tokensIn(usage) > 0 && renderUsage(usage),
    notice,
  );
}

/** The first few lines under a heading, and how many more of `total` there are. Nothing if there are none. */
export function listed(heading: string, lines: string[], total = 0): string {
  const shown = lines.slice(0, MOST_LISTED);
  if (total > shown.length) shown.push(`and ${total - shown.length} more`);
  return shown.length > 0 ? [heading, ...shown].join('\n  ') : '';
}

export function renderRun(run: Run): string {
  const { calls, effects, failures } = run;
  const figures = joinPhrases(
    formatCount(run.rounds, 'round'),
    formatCount(calls.total, 'call'),
    calls.failed > 0 && `${calls.failed} failed`,
    calls.declined > 0 && `${calls.declined} declined`,
    effects.done + effects.reused > 0 && `${formatCount(effects.done, 'effect')} done, ${effects.reused} reused`,
    run.recoveries > 0 && formatCount(run.recoveries, 'recovery', 'recoveries'),
    renderUsage(run.usage),
  );
  const failed = failures.map(({ call, tool, error }) => `${call}  ${tool}: ${error.split('\n')[0]}`);
  const declined = run.declinedCalls.map(({ call, tool, message }) => `${call}  ${tool}: ${message.split('\n')[0]}`);
  const standing = `${run.id}: ${run.status}${run.dryRun ? ' (dry run)' : ''}`;
  return joinParagraphs(
    run.text?.trim(),
    run.output !== null && JSON.stringify(run.output, null, 2),
    run.skippedWrites.length > 0 &&
      ['Writes that were not done:', ...run.skippedWrites.map((call) => `  ${renderCall(call)}`)].join('\n'),
    listed('Failed calls:', failed, calls.failed),
    listed('Declined calls:', declined, calls.declined),
    run.waiting.map(renderWaiting).join('\n\n'),
    run.error,
    joinPhrases(standing, hasEnded(run.status) ? figures : renderProgress(run)),
  );
}

export function renderTable(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
