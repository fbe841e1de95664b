import { formatCount, formatDollars, joinParagraphs, joinPhrases } from '../base/format.js';
import { hasEnded, type Run, type Usage, type WaitingCall } from '../definitions/run.js';

const MAX_LISTED = 10;

/** `usage.inputTokens` leaves out the input that was read from or written to the cache. */
export const countInputTokens = (usage: Usage) => usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
export const countTokens = (usage: Usage) => countInputTokens(usage) + usage.outputTokens;

export function renderUsage(usage: Usage): string {
  const cost = usage.costUsd === null ? 'cost unknown' : formatDollars(usage.costUsd);
  return `${formatCount(countTokens(usage), 'token')}, ${cost}`;
}

export function shellQuote(text: string): string {
  return /^\w[\w./:@#+-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function renderCall({ call, tool, input }: Omit<WaitingCall, 'reason'>): string {
  return `${call}  ${tool} ${JSON.stringify(input)}`;
}

export function renderWaiting(call: WaitingCall): string {
  const id = shellQuote(call.call);
  return call.reason === 'approval'
    ? `Needs approval: ${renderCall(call)}\n  durable-ptc approve ${id}   or   durable-ptc reject ${id}`
    : `In doubt: ${renderCall(call)}\n  Check the other system, then: durable-ptc resolve ${id} --done JSON   or   --not-done`;
}

/** `withCountdown` adds the time left in the pause, which changes every second. */
export function renderProgress(run: Run, withCountdown = true): string {
  const { status, rounds, recoveries, progress, usage, waiting } = run;
  const { calls, msLeft = null, notice } = progress ?? {};
  const seconds = Math.ceil((msLeft ?? 0) / 1000);
  const timeLeft = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left in the pause`;
  return joinPhrases(
    rounds > 0 && `round ${rounds}`,
    calls?.total && `${calls.done}/${calls.total} calls`,
    msLeft === 0 ? 'parked' : withCountdown && msLeft !== null && timeLeft,
    status === 'waiting' && `${formatCount(waiting.length, 'call')} waiting for a person`,
    recoveries > 0 && formatCount(recoveries, 'recovery', 'recoveries'),
    countTokens(usage) > 0 && renderUsage(usage),
    notice,
  );
}

/** Returns a heading, the first few lines, and how many of `total` are left out. An empty list renders as ''. */
export function renderShortList(heading: string, lines: string[], total = 0): string {
  const shown = lines.slice(0, MAX_LISTED);
  if (total > shown.length) shown.push(`and ${total - shown.length} more`);
  return shown.length > 0 ? [heading, ...shown].join('\n  ') : '';
}

export function renderRun(run: Run): string {
  const { calls, effects, failures } = run;
  const totals = joinPhrases(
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
  const statusLine = `${run.id}: ${run.status}${run.dryRun ? ' (dry run)' : ''}`;
  return joinParagraphs(
    run.text?.trim(),
    run.output !== null && JSON.stringify(run.output, null, 2),
    run.skippedWrites.length > 0 &&
      ['Writes that were not done:', ...run.skippedWrites.map((call) => `  ${renderCall(call)}`)].join('\n'),
    renderShortList('Failed calls:', failed, calls.failed),
    renderShortList('Declined calls:', declined, calls.declined),
    run.waiting.map(renderWaiting).join('\n\n'),
    run.error,
    joinPhrases(statusLine, hasEnded(run.status) ? totals : renderProgress(run)),
  );
}

export function renderTable(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const padCell = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}
