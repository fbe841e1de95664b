import { groupBy } from '../base/group-by.js';
import { digest } from '../base/json.js';
import type { Finding, Findings } from './findings.js';

export interface Differences {
  /** The facts whose value has changed. */
  facts: { name: string; was: unknown; now: unknown }[];
  new: Finding[];
  gone: Finding[];
  unchanged: Finding[];
  /** These rows are no longer listed, but the run or item that could have found them again did not complete. */
  unchecked: Finding[];
}

/** Compares whole rows and ignores their order, so a changed row counts as one `gone` and one `new`. */
export function diffFindings(earlier: Findings, later: Findings, isChecked: (row: Finding) => boolean): Differences {
  const unmatched = groupBy(earlier.rows, digest);
  const current = groupBy(later.rows, (row) => (unmatched.get(digest(row))?.pop() ? 'unchanged' : 'new'));
  const missing = groupBy([...unmatched.values()].flat(), isChecked);
  return {
    facts: findChangedFacts(earlier, later),
    new: current.get('new') ?? [],
    gone: missing.get(true) ?? [],
    unchanged: current.get('unchanged') ?? [],
    unchecked: missing.get(false) ?? [],
  };
}

function findChangedFacts(earlier: Findings, later: Findings): Differences['facts'] {
  const indexByName = ({ facts }: Findings) => new Map(facts.map(({ name, value }) => [name, value]));
  const [before, after] = [indexByName(earlier), indexByName(later)];
  return [...new Set([...after.keys(), ...before.keys()])]
    .map((name) => ({ name, was: before.get(name) ?? null, now: after.get(name) ?? null }))
    .filter((fact) => fact.was !== fact.now);
}
