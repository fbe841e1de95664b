import { formatCount, formatDollars, joinParagraphs, joinPhrases } from '../base/format.js';
import { hasEnded, type Run, type Usage } from '../definitions/run.js';
import { renderCall, toOneLine } from './render-text.js';
import { renderWaiting } from './render-waiting.js';

const MAX_LISTED = 10;

/** `usage.inputTokens` leaves out the input that was read from or written to the cache. */
export const countInputTokens = (usage: Usage) => usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
export const countTokens = (usage: Usage) => countInputTokens(usage) + usage.outputTokens;

export function renderUsage(usage: Usage): string {
  const cost = usage.costUsd === null ? 'cost unknown' : formatDollars(usage.costUsd);
  return `${formatCount(countTokens(usage), 'token')}, ${cost}`;
}

/** `withCountdown` adds the time left in the pause, which changes every second. */
export function renderProgress(run: Run, withCountdown = true): string {
  const { status, rounds, recoveries, progress, usage, waiting } = run;
  const { calls, msLeft = null, notice } = progress ?? {};
  const seconds = Math.ceil((msLeft ?? 0) / 1000);
  const timeLeft = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left in the pause`;
  // Beside a request for approval, a countdown would read as the approver's deadline, and there is none.
  const showCountdown = withCountdown && status !== 'waiting' && msLeft !== null;
  return joinPhrases(
    rounds > 0 && `round ${rounds}`,
    calls?.total && `${calls.done}/${calls.total} calls`,
    msLeft === 0 ? 'parked' : showCountdown && timeLeft,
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
  const declined = selectOrdinaryDeclines(run);
  const totals = joinPhrases(
    formatCount(run.rounds, 'round'),
    formatCount(calls.total, 'call'),
    calls.failed > 0 && `${calls.failed} failed`,
    declined.total > 0 && `${declined.total} declined`,
    effects.done + effects.reused > 0 && `${formatCount(effects.done, 'effect')} done, ${effects.reused} reused`,
    run.recoveries > 0 && formatCount(run.recoveries, 'recovery', 'recoveries'),
    renderUsage(run.usage),
  );
  const failedLines = failures.map(({ call, tool, error }) => renderCallError(call, tool, error));
  const declinedLines = declined.listed.map(({ call, tool, message }) => renderCallError(call, tool, message));
  const statusLine = `${run.id}: ${run.status}${run.dryRun ? ' (dry run)' : ''}`;
  return joinParagraphs(
    run.text?.trim(),
    run.output !== null && JSON.stringify(run.output, null, 2),
    run.skippedWrites.length > 0 &&
      ['Writes that were not done:', ...run.skippedWrites.map((call) => `  ${renderCall(call)}`)].join('\n'),
    renderShortList('Failed calls:', failedLines, calls.failed),
    renderShortList('Declined calls:', declinedLines, declined.total),
    run.waiting.map(renderWaiting).join('\n\n'),
    run.error,
    joinPhrases(statusLine, hasEnded(run.status) ? totals : renderProgress(run)),
  );
}

/** An unexpectedly declined write is both a failure and a declined call. It is shown only as a failure. */
function selectOrdinaryDeclines({ calls, failures, declinedCalls }: Run) {
  const listed = declinedCalls.filter(({ call }) => !failures.some((failure) => failure.call === call));
  if (listed.length === declinedCalls.length) return { listed, total: calls.declined };
  // Both lists hold at most 100 calls, so it is not known which of the unlisted declined calls are also failures.
  return { listed, total: Math.max(listed.length, calls.declined - calls.failed) };
}

function renderCallError(call: string, tool: string, error: string): string {
  return `${call}  ${toOneLine(tool)}: ${error.split('\n')[0]}`;
}

export function renderTable(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const padCell = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}
