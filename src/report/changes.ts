import { groupBy } from '../base/group-by.js';
import { digest } from '../base/json.js';
import type { Finding, Findings } from './findings.js';

export interface Differences {
  /** The single facts whose value has changed. */
  facts: { name: string; was: unknown; now: unknown }[];
  new: Finding[];
  gone: Finding[];
  unchanged: Finding[];
  /** No longer listed, but the work that might have found them again did not complete. */
  unchecked: Finding[];
}

/** Rows are matched whole and in any order, so a row that has changed is one gone and one new. */
export function differencesOf(was: Findings, now: Findings, isChecked: (row: Finding) => boolean): Differences {
  const unmatched = groupBy(was.rows, digest);
  const current = groupBy(now.rows, (row) => (unmatched.get(digest(row))?.pop() ? 'unchanged' : 'new'));
  const missing = groupBy([...unmatched.values()].flat(), isChecked);
  return {
    facts: changedFacts(was, now),
    new: current.get('new') ?? [],
    gone: missing.get(true) ?? [],
    unchanged: current.get('unchanged') ?? [],
    unchecked: missing.get(false) ?? [],
  };
}

function changedFacts(was: Findings, now: Findings): Differences['facts'] {
  const valuesOf = ({ facts }: Findings) => new Map(facts.map(({ name, value }) => [name, value]));
  const [before, after] = [valuesOf(was), valuesOf(now)];
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((name) => ({ name, was: before.get(name) ?? null, now: after.get(name) ?? null }))
    .filter((fact) => fact.was !== fact.now);
}
