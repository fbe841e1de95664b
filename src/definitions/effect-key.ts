// How a write's tool, key and input identify its effect.

import { digest, isRecord } from '../base/json.js';
import type { Config } from './config.js';
import type { Job } from './job.js';
import type { KeyContext, Tool, WriteTool } from './tool.js';

const KEYED_BY_INPUT = Symbol.for('durable-ptc.keyedByInput');

/** The name and scope under which the ledger records a tool's effects. */
export interface LedgerName {
  name: string;
  scope?: string | null;
}

export function computeEffectId({ name, scope }: LedgerName, key: string): string {
  return digest(scope ? [name, key, scope] : [name, key]);
}

/** Joins a tool's name and scope. A name cannot contain a slash, so different tools get different text. */
export function qualifyName({ name, scope }: LedgerName): string {
  return scope ? `${name}/${scope}` : name;
}

/**
 * Lists the names under which the tool's effects may be recorded, starting with its current name. Each former name is
 * listed with and without the tool's scope, unless a tool in the config still uses it.
 */
export function listLedgerNames({ name, scope, formerNames = [] }: WriteTool, config: Config): LedgerName[] {
  const former = formerNames.flatMap((name) => (scope ? [{ name, scope }, { name }] : [{ name }]));
  return [{ name, scope }, ...former.filter((each) => !config.jobs.some((job) => hasWriteTool(job, each)))];
}

export function hasWriteTool({ tools }: Job, ledgerName: LedgerName): boolean {
  return tools.some((tool) => tool.effect !== 'read' && qualifyName(tool) === qualifyName(ledgerName));
}

/** Drops letter case, punctuation and leading zeros, so that `INV-007`, `inv 7` and `Inv7` are the same text. */
export function normalizeKey(key: string): string {
  // Upper case comes first, so that ß and SS become the same letters.
  const folded = key.normalize('NFKC').toUpperCase().toLowerCase();
  // A spreadsheet or pandas turns the id 1001 into 1001.0.
  const text = folded.replace(/(?<=\d)\.0+(?![\d.])/g, '');
  // Words are joined, but numbers are not: INV-1-23 and INV-12-3 are different invoices.
  const parts = text.replace(/(?<=\p{L})[^\p{L}\p{M}\p{N}]+(?=\p{L})/gu, '').match(/[\p{L}\p{M}]+|\p{N}+/gu);
  return parts?.map((part) => part.replace(/^0+(?=\d)/, '')).join(' ') ?? text.trim();
}

export function computeKeyDigest(key: string): string {
  return digest(normalizeKey(key));
}

/** Returns a digest of the part of an input that decides what the write does. */
export function computeInputDigest(input: unknown, notes: readonly string[] = []): string {
  if (notes.length === 0 || !isRecord(input)) return digest(input);
  return digest(Object.fromEntries(Object.entries(input).filter(([field]) => !notes.includes(field))));
}

/** Creates the `key` of a tool that has no business key: the run's id and the whole input. */
export function createInputKey(notes?: readonly string[]): (input: unknown, context: KeyContext) => string {
  const key = (input: unknown, { runId }: KeyContext) => `${runId}:${computeInputDigest(input, notes)}`;
  return Object.assign(key, { [KEYED_BY_INPUT]: true });
}

export function isKeyedByInput(tool: Tool): boolean {
  return tool.effect !== 'read' && KEYED_BY_INPUT in tool.key;
}
