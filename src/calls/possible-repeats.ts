// Recognises a write that has a new key, and yet may repeat an effect in the ledger. Such a write waits for a person.

import { flatten } from '../base/json.js';
import { settle } from '../base/timeout.js';
import type { Config } from '../definitions/config.js';
import { taskQueueOf } from '../definitions/config.js';
import {
  computeEffectId,
  computeKeyDigest,
  hasWriteTool,
  listLedgerNames,
  qualifyName,
} from '../definitions/effect-key.js';
import type { WriteTool } from '../definitions/tool.js';
import type { OpenCall } from '../journal/calls.js';
import type { LedgerEntry } from '../journal/effect-search.js';
import { readIdenticalWrites, readUnrepeatedWrites } from '../journal/effect-search.js';
import { readPosition } from '../journal/entries.js';
import type { Sql } from '../journal/journal.js';
import type { CallContext } from './context.js';
import type { KeyedWrite } from './identify-write.js';
import { computeKey, hasSameInput } from './identify-write.js';

/** Matches a year with what follows it, as in 2026-03, 20260301 or 2026-Q1. */
const DATE_IN_KEY = /20\d\d(?:\W?[QW]?\d+)*/gi;

/** Returns the first of `entries` that the write may be repeating. */
export async function findSimilarEffect(
  context: CallContext,
  tool: WriteTool,
  write: KeyedWrite,
  entries: LedgerEntry[],
): Promise<LedgerEntry | undefined> {
  const ownNames = listLedgerNames(tool, context.config).map(qualifyName);
  for (const entry of entries) {
    const isOwnTool = ownNames.includes(qualifyName({ name: entry.tool, scope: entry.scope }));
    if (entry.state === 'free' || !(isOwnTool || mayBeRenamed(entry, tool, context.config))) continue;
    if (entry.keyDigest === write.keyDigest || (await wouldHaveSameKey(context, tool, write, entry))) return entry;
  }
  return undefined;
}

/** Returns whether the entry's tool has left the config, so that `tool` may be the same under another name or scope. */
function mayBeRenamed(entry: LedgerEntry, tool: WriteTool, config: Config): boolean {
  const job = config.jobs.find(({ name }) => name === entry.job);
  const sameName = entry.tool === tool.name;
  // Another project can share the journal. Its runs have another task queue.
  const otherQueue = entry.taskQueue !== null && entry.taskQueue !== taskQueueOf(config);
  if (otherQueue && (!job || (entry.scope && tool.scope && entry.scope !== tool.scope))) return false;
  if (!sameName && entry.hadNewTool) return false;
  // A job can have gained a scope while another job keeps the tool that has none.
  const jobs = sameName && job ? [job] : config.jobs;
  return !jobs.some((each) => hasWriteTool(each, { name: entry.tool, scope: entry.scope }));
}

/**
 * Computes today's key for the entry's input, run and date. If that is the new write's key, then only a change to `key`
 * keeps the two apart. An effect that recurs, such as one with the month in its key, still gets another key.
 */
async function wouldHaveSameKey(context: CallContext, tool: WriteTool, write: KeyedWrite, entry: LedgerEntry) {
  const purged = entry.input === null;
  if (purged && !hasSameInput(entry, tool, write.call)) return false;
  // A `key` that reads the clock would give the entry today's date.
  if (entry.key?.replace(DATE_IN_KEY, '') === write.key.replace(DATE_IN_KEY, '')) return false;
  const run = { runId: entry.runId, job: entry.job ?? write.call.job, asOf: entry.asOf };
  const keyContext = purged ? { ...write.keyContext, ...run } : await context.runInputs.createKeyContext(run);
  const key = await settle(async () => {
    const input = purged ? write.input : ((await tool.input.safeParseAsync(entry.input)).data ?? entry.input);
    return computeKey(tool, input, keyContext);
  });
  return key.kind === 'returned' && computeKeyDigest(key.value) === write.keyDigest;
}

/**
 * For a tool that is keyed by its input, a second identical call in a run may be deliberate, and a call that changed
 * during a recovery may be the same write. Returns the key to use, and the id of the effect that the write resembles.
 */
export async function checkInputKeyedWrite(sql: Sql, tool: WriteTool, call: OpenCall, key: string) {
  const cells = await readIdenticalWrites(sql, call);
  // Claude runs an unfinished cell again, and its repeated writes are then answered from the ledger.
  const unfinished = cells.length > 0 ? ((await readPosition(sql, call.runId, call.entry)).unfinishedCells ?? []) : [];
  const count = cells.filter((cell) => !unfinished.some(({ id }) => id === cell)).length;
  if (count > 0) return { key: `${key}#${count + 1}`, resembles: computeEffectId(tool, key) };

  const values = flatten(call.input);
  const lost = (await readUnrepeatedWrites(sql, call)).find(({ input }) => {
    const lostValues = flatten(input);
    const changed = [...values].filter(([path, value]) => lostValues.get(path) !== value).length;
    return changed <= Math.ceil(values.size / 2);
  });
  return { key, resembles: lost?.id };
}
