import { digest } from '../base/json.js';
import { settle } from '../base/timeout.js';
import {
  computeEffectId,
  computeInputDigest,
  computeKeyDigest,
  isKeyedByInput,
  listLedgerNames,
} from '../definitions/effect-key.js';
import { callDigest } from '../definitions/ids.js';
import type { KeyContext, WriteTool } from '../definitions/tool.js';
import type { OpenCall, Settlement } from '../journal/calls.js';
import type { LedgerEntry } from '../journal/effect-search.js';
import { searchEffects } from '../journal/effect-search.js';
import { listKeyValuesDigests } from '../journal/key-values.js';
import type { EffectKey } from '../journal/ledger.js';
import type { CallContext } from './context.js';
import { checkInputKeyedWrite } from './input-keyed-writes.js';
import { rejectionOutcome } from './outcome.js';
import { failureOutcome } from './retries.js';
import type { ValidCall } from './validate.js';
import { validateCall } from './validate.js';

/** A valid write, with the key of its effect. `resembles` is the id of an effect that it may be repeating. */
export type KeyedWrite = ValidCall & EffectKey & { resembles?: string };

/** Validates a write and computes its key. An invalid or already rejected write gets its outcome instead. */
export async function identifyWrite(
  context: CallContext,
  tool: WriteTool,
  call: OpenCall,
): Promise<KeyedWrite | Settlement> {
  const checked = await validateCall(context, tool, call);
  if (!('call' in checked)) return checked;
  const computed = await settle(() => computeKey(tool, checked.input, checked.keyContext));
  if (computed.kind === 'threw') return failureOutcome(context, tool, call, computed);
  if (!isKeyedByInput(tool)) return { ...checked, ...toEffectKey(tool, call, computed.value) };
  const { key, resembles, rejection } = await checkInputKeyedWrite(context.journal, tool, call, computed.value);
  const effectKey = toEffectKey(tool, call, key);
  if (rejection) return { ...rejectionOutcome(rejection), effectId: effectKey.id };
  return { ...checked, ...effectKey, resembles };
}

/** Calls the user's `key`, and throws if it returns something that cannot name an effect. */
export function computeKey(tool: WriteTool, input: unknown, keyContext: KeyContext): string {
  const key: unknown = tool.key(input, keyContext);
  // With a key of `undefined`, all calls of the tool would count as one effect.
  if ((typeof key !== 'string' || key === '') && !Number.isFinite(key)) {
    throw new TypeError(`The key of ${tool.name} must be text, and was ${JSON.stringify(key)}.`);
  }
  return String(key);
}

/** A call keeps the effect id that it first got, even if a deploy has changed the tool's `key` since. */
export function toEffectKey(tool: WriteTool, call: OpenCall, key: string): EffectKey {
  return {
    id: call.effectId ?? computeEffectId(tool, key),
    key,
    scope: tool.scope,
    keyDigest: computeKeyDigest(key),
    inputDigest: computeInputDigest(call.input, tool.notes),
  };
}

/** Returns the write's own ledger entry, under any name that its tool has had, and the entries it may resemble. */
export async function readLedger({ journal, config }: CallContext, tool: WriteTool, call: OpenCall, effect: EffectKey) {
  const names = listLedgerNames(tool, config);
  const ids = [effect.id, ...names.slice(1).map((name) => computeEffectId(name, effect.key))];
  // Journal format 1 included the notes in an input's digest. For a purged effect, it kept only the call's digest.
  const olderDigests = [digest(call.input), ...names.map(({ name }) => callDigest({ tool: name, input: call.input }))];
  const entries = await searchEffects(journal, {
    ids,
    tool: tool.name,
    keyDigest: effect.keyDigest,
    keyValuesDigests: listKeyValuesDigests(call.input),
    inputDigests: [...new Set([effect.inputDigest, ...olderDigests])],
    asOf: call.asOf,
  });
  const candidates = ids.flatMap((id) => entries.find((entry) => entry.id === id) ?? []);
  const own = candidates.find(({ state }) => state !== 'free') ?? candidates[0];
  return { own, others: entries.filter((entry) => entry !== own) };
}

/** Returns whether an effect was claimed with this call's input, apart from the tool's notes. */
export function hasSameInput(entry: LedgerEntry, { notes }: WriteTool, { input }: OpenCall): boolean {
  const wanted = computeInputDigest(input, notes);
  if (entry.input !== null) return computeInputDigest(entry.input, notes) === wanted;
  return [wanted, digest(input), callDigest({ tool: entry.tool, input })].includes(entry.inputDigest ?? '');
}
