import { groupBy } from '../base/group-by.js';
import type { Status } from '../definitions/run.js';
import type { CallRecord, DecisionRecord, RunRecord, TimedEntry } from '../journal/report-queries.js';

export interface Pause {
  kind: 'pause';
  calls: number;
  tools: string[];
  failedAttempts: number;
  fromJournal: number;
  unanswered: number;
  /** The time allowed for answering the calls, or null if the API was not waiting. */
  allowedMs: number | null;
}

type EventDetails =
  | Pause
  | { kind: 'start' | 'retry' }
  | { kind: 'reminder'; about: 'unfinished_cell' | 'result' }
  /** A round that only passed results to a paused cell is shown by its pause, and has no `round` event. */
  | { kind: 'round'; round: number; stopReason: string | null; outputTokens: number }
  | { kind: 'recovery'; cause: string }
  | ({ kind: 'decision' } & Pick<DecisionRecord, 'call' | 'tool' | 'verdict' | 'possibleRepeat' | 'by'>)
  | { kind: 'end'; status: Status };

export type TimelineEvent = EventDetails & { at: string; ms: number };

interface TimelineSources {
  run: RunRecord;
  entries: TimedEntry[];
  calls: CallRecord[];
  decisions: DecisionRecord[];
  now: string;
}

export function msBetween(from: string, to: string): number {
  return Math.max(0, Date.parse(to) - Date.parse(from));
}

export function buildTimeline({ run, entries, calls, decisions, now }: TimelineSources): TimelineEvent[] {
  const callsByEntry = groupBy(calls, ({ entry }) => entry);
  const events: TimelineEvent[] = [];
  const addEvent = (details: EventDetails, at: string, until = at) =>
    events.push({ ...details, at, ms: msBetween(at, until) });
  let previous: { entry: TimedEntry; until: string } | undefined;

  for (const [index, entry] of entries.entries()) {
    const { body, position, at } = entry;
    const retried = position.retries > (previous?.entry.position.retries ?? position.retries);
    const recovered = position.recoveries > (previous?.entry.position.recoveries ?? 0);
    if (!previous) addEvent({ kind: 'start' }, at);
    if (retried) addEvent({ kind: 'retry' }, at);
    if (body.kind === 'script' && recovered) addEvent({ kind: 'recovery', cause: 'the script was run again' }, at);
    if (body.kind === 'message' && previous && (recovered || !retried)) {
      const about = position.remindedOfCell && !previous.entry.position.remindedOfCell ? 'unfinished_cell' : 'result';
      addEvent(body.recovery ? { kind: 'recovery', cause: body.recovery } : { kind: 'reminder', about }, at);
    }
    if (body.kind === 'response' && position.turns > (previous?.entry.position.turns ?? 0)) {
      const { stop_reason: stopReason, usage } = body.message;
      const round = { kind: 'round', round: position.rounds, stopReason, outputTokens: usage.output_tokens } as const;
      addEvent(round, retried ? at : (previous?.until ?? at), at);
    }

    const entryCalls = callsByEntry.get(entry.n) ?? [];
    const abandonedAt = entries[index + 1]?.at ?? run.endedAt ?? now;
    const until = [at, ...entryCalls.map(({ settledAt }) => settledAt ?? abandonedAt)].sort().at(-1) ?? at;
    if (entryCalls.length > 0) addEvent(summarizePause(entry, entryCalls), at, until);
    previous = { entry, until };
  }

  for (const { runId, call, tool, verdict, possibleRepeat, by, at } of decisions) {
    if (runId === run.id) addEvent({ kind: 'decision', call, tool, verdict, possibleRepeat, by }, at);
  }
  if (run.endedAt) addEvent({ kind: 'end', status: run.status }, run.endedAt);
  return events.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

function summarizePause({ at, deadline }: TimedEntry, calls: CallRecord[]): Pause {
  return {
    kind: 'pause',
    calls: calls.length,
    tools: [...new Set(calls.map(({ tool }) => tool))],
    failedAttempts: calls.reduce((sum, call) => sum + call.failedAttempts, 0),
    fromJournal: calls.filter((call) => call.fromJournal).length,
    unanswered: calls.filter(({ state }) => state === 'open').length,
    allowedMs: deadline === null ? null : msBetween(at, deadline),
  };
}
