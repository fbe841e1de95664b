// Recognises a write that has a new key, and yet may repeat an effect in the ledger. Such a write waits for a person.

import { flatten } from '../base/json.js';
import { settle } from '../base/timeout.js';
import type { Config } from '../definitions/config.js';
import { taskQueueOf } from '../definitions/config.js';
import {
  computeKeyDigest,
  hasWriteTool,
  isKeyedByInput,
  listLedgerNames,
  qualifyName,
} from '../definitions/effect-key.js';
import type { KeyContext, WriteTool } from '../definitions/tool.js';
import type { LedgerEntry } from '../journal/effect-search.js';
import { listKeyValuesDigests } from '../journal/key-values.js';
import type { CallContext } from './context.js';
import type { KeyedWrite } from './identify-write.js';
import { computeKey, hasSameInput } from './identify-write.js';
import { subtract } from './similar-values.js';

/** Matches a year with the rest of its date, as in 2026-03, 20260301, 2026-q1, 03/2026 or march 2026. */
const DATE =
  /(?:(?:[qw]?\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\W{1,2}){0,2}20\d\d(?:\W?[qw]?\d+)*/g;

/** Returns the first effect that the write may be repeating, and whether an attempt at that effect is running. */
export async function findSimilarEffect(
  context: CallContext,
  tool: WriteTool,
  write: KeyedWrite,
  entries: LedgerEntry[],
): Promise<{ id: string; leased?: boolean } | undefined> {
  if (isKeyedByInput(tool)) return write.resembles ? { id: write.resembles } : undefined;
  for (const entry of entries) {
    if (entry.state === 'free' || !mayBeSameTool(context.config, tool, write, entry)) continue;
    if (entry.keyDigest === write.keyDigest || (await wouldHaveSameKey(context, tool, write, entry))) {
      return { id: entry.id, leased: entry.state === 'open' && entry.leased };
    }
  }
  return undefined;
}

/** Another spelling of a rejected key needs approval, as the key itself does. */
export function isSpellingOfRejectedKey(config: Config, tool: WriteTool, write: KeyedWrite, entries: LedgerEntry[]) {
  return entries.some(
    (entry) => entry.rejected && entry.keyDigest === write.keyDigest && mayBeSameTool(config, tool, write, entry),
  );
}

/** Returns whether the entry belongs to this tool, or to a tool that has left the config and may have been renamed. */
function mayBeSameTool(config: Config, tool: WriteTool, { call }: KeyedWrite, entry: LedgerEntry): boolean {
  const recordedName = { name: entry.tool, scope: entry.scope };
  if (listLedgerNames(tool, config).map(qualifyName).includes(qualifyName(recordedName))) return true;

  const job = config.jobs.find(({ name }) => name === entry.job);
  const sameName = entry.tool === tool.name;
  // Another project can share the journal. Its runs have another task queue.
  const otherQueue = entry.taskQueue !== null && entry.taskQueue !== taskQueueOf(config);
  if (otherQueue && (!job || (entry.scope && tool.scope && entry.scope !== tool.scope))) return false;
  // If the entry's run had both tools, this tool is not the other one renamed.
  if (!sameName && entry.hadNewTool) return false;
  // One job can have renamed its tool, or given it a scope, while another job keeps the old one.
  const jobs = job && (sameName || job.name === call.job) ? [job] : config.jobs;
  return !jobs.some((each) => hasWriteTool(each, recordedName));
}

/**
 * Applies the tool's current `key` function to the entry's input, run and date. If that gives the new write's key, the
 * recorded key differs only because the function has changed. An effect that is meant to recur, such as a payment with
 * the month in its key, gives a different key and is not flagged.
 */
async function wouldHaveSameKey(context: CallContext, tool: WriteTool, write: KeyedWrite, entry: LedgerEntry) {
  const purged = entry.input === null;
  if ((purged && !hasSameInput(entry, tool, write.call)) || mayDifferByClock(write, entry)) return false;
  const run = { runId: entry.runId, job: entry.job ?? write.call.job, asOf: entry.asOf };
  const keyContext = purged ? createPurgedContext(run) : await context.runInputs.createKeyContext(run);
  const key = await settle(async () => {
    const input = purged ? write.input : ((await tool.input.safeParseAsync(entry.input)).data ?? entry.input);
    return computeKey(tool, input, keyContext);
  });
  if (key.kind === 'returned' && !/\b(undefined|null|NaN)\b/.test(key.value)) {
    return computeKeyDigest(key.value) === write.keyDigest;
  }
  // Today's `key` needs a field that the recorded call did not have, unless it has always returned this text.
  return !(key.kind === 'returned' && key.value === entry.key) && hasValuesOfKey(tool, write, entry);
}

/**
 * A day and its month count as one period. A key with no date is for no period in particular. Dates that both keys
 * have, such as the year in an invoice number, are ignored.
 */
function isForAnotherPeriod(newKey: string, oldKey: string): boolean {
  const listDates = (key: string): string[] => key.toLowerCase().match(DATE) ?? [];
  const [inNewKey, inOldKey] = [listDates(newKey), listDates(oldKey)];
  const [newDates, oldDates] = [subtract(inNewKey, inOldKey), subtract(inOldKey, inNewKey)];
  const overlaps = (old: string) =>
    newDates.some((date) => `${date}-`.startsWith(`${old}-`) || old.startsWith(`${date}-`));
  return newDates.length > 0 && !oldDates.every(overlaps);
}

/** Returns whether the write has the values that the entry's key was made from, and is not for another period. */
function hasValuesOfKey(tool: WriteTool, { call, key }: KeyedWrite, entry: LedgerEntry): boolean {
  if (entry.key === null || isForAnotherPeriod(key, entry.key)) return false;
  return hasSameInput(entry, tool, call) || listKeyValuesDigests(call.input).includes(entry.keyValuesDigest ?? '');
}

/**
 * Makes a `key` function throw if it reads a purged run's input. The current run's input is no substitute, because the
 * purged run may have been for another tenant or month.
 */
function createPurgedContext(run: Omit<KeyContext, 'input'>): KeyContext {
  return {
    ...run,
    get input() {
      throw new Error('The input of that run has been purged.');
    },
  };
}

/**
 * Returns whether the tool's `key` seems to read the clock. Such a function gives today's date even to an old input, so
 * recomputing the old key would prove nothing. It is detected by a date in the new key that is not from the input. If
 * the recorded key has not been purged, the two keys must also be equal apart from their dates.
 */
function mayDifferByClock(write: KeyedWrite, entry: LedgerEntry): boolean {
  if (entry.key !== null && !isForAnotherPeriod(write.key, entry.key)) return false;
  const values = [...flatten(write.call.input).values()].map((value) => String(value).toLowerCase());
  const valuesWithDates = values.filter((value) => /20\d\d/.test(value));
  const withoutValues = (key: string) =>
    valuesWithDates.reduce((rest, value) => rest.replace(value, '\0'), key.toLowerCase());
  const key = withoutValues(write.key);
  const undatedKey = key.replace(DATE, '');
  return undatedKey !== key && (entry.key === null || withoutValues(entry.key).replace(DATE, '') === undatedKey);
}
