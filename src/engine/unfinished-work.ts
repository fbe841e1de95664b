// Judges whether a run's unfinished cells left work undone, so that the run cannot complete with it half done.

import { SUBMIT_RESULT } from '../definitions/tool-names.js';
import { collectCodeByCell } from '../journal/blocks.js';
import { readEntries } from '../journal/entries.js';
import type { UnfinishedCell } from '../journal/entry.js';
import type { CellCall } from '../journal/failures.js';
import { readCellCalls } from '../journal/failures.js';
import type { RunState } from '../journal/run-state.js';
import type { CellUses } from '../pinning/write-uses.js';
import { findToolsAhead, findWriteUses, listUsedTools } from '../pinning/write-uses.js';
import type { WorkerContext } from './context.js';
import type { CellEnding } from './unfinished-cells.js';
import { findCellEndings } from './unfinished-cells.js';

export interface UnfinishedWork {
  reason: UnfinishedCell['reason'];
  /** Whether work is known to be missing. If not, Claude is reminded once, and may then complete the run. */
  certain: boolean;
}

/** `ending` is missing if the cell was lost or never ran. */
type Cell = CellUses & { id: string; ending?: CellEnding };
type Verdict = 'missing' | 'doubtful' | 'done';

/** Finds an unfinished cell that may have left work undone: the last cell, or one that nothing has continued. */
export async function findUnfinishedWork(context: WorkerContext, run: RunState): Promise<UnfinishedWork | undefined> {
  const { unfinishedCells: unfinished = [], lastCellUnfinished, pinned } = run.position;
  const last = unfinished.at(-1);
  if (!last || pinned) return undefined;

  const [calls, cells] = await Promise.all([readCellCalls(context.journal, run.id), readCells(context, run)]);
  const verdicts = unfinished.map((cell, index): Verdict => {
    if (mayHaveInheritedWarning(cell, unfinished[index - 1], calls)) return 'doubtful';
    return cell === last && lastCellUnfinished ? 'missing' : judge(cell, cells, calls);
  });
  const missing = unfinished[verdicts.lastIndexOf('missing')];
  const cell = missing ?? unfinished[verdicts.indexOf('doubtful')];
  return cell && { reason: cell.reason, certain: !!missing };
}

/** Returns the run's cells in order, including those that a recovery cut from the transcript. */
async function readCells({ journal, tools }: WorkerContext, run: RunState): Promise<Cell[]> {
  const entries = await readEntries(journal, run.id);
  const endings = new Map(entries.flatMap(({ body }) => findCellEndings(body)).map((ending) => [ending.id, ending]));
  const isWrite = (name: string) => name !== SUBMIT_RESULT && tools.find(run.job, name)?.tool.effect !== 'read';
  const codeByCell = collectCodeByCell(entries);
  const ids = [...codeByCell.keys()];
  const codes = [...codeByCell.values()].map((code) => code ?? '');
  return findWriteUses(codes, run.plan?.functions.filter(isWrite) ?? []).map((uses, index) => {
    const id = ids[index] ?? '';
    return { ...uses, id, ending: endings.get(id) };
  });
}

/**
 * Python warns of a coroutine when it is freed. If a cell raises before it awaits its list of calls, the warning
 * therefore appears in the fixed cell, which replaces the list and makes the writes.
 */
function mayHaveInheritedWarning(cell: UnfinishedCell, previous: UnfinishedCell | undefined, calls: CellCall[]) {
  const madeWrites = calls.some((call) => call.cell === cell.id && call.effectId !== null);
  return cell.reason === 'unawaited' && previous !== undefined && madeWrites;
}

/** Judges an unfinished cell by what came after it. */
function judge({ id, reason, entry }: UnfinishedCell, cells: Cell[], calls: CellCall[]): Verdict {
  const index = cells.findIndex((cell) => cell.id === id);
  const code = cells[index]?.code;
  const ownCalls = calls.filter((call) => call.cell === id);
  const laterCalls = calls.filter((call) => call.cell !== id && call.entry >= entry);
  const finishedCells = cells.slice(index + 1).filter(({ ending }) => ending && !ending.reason);

  const toolsAhead = listToolsAhead(reason, cells.slice(0, index + 1), ownCalls);
  if (toolsAhead?.length) {
    // Python gives a warning only once, so code that did not await its calls looks finished the second time.
    const reruns = finishedCells.filter((cell) => reason !== 'unawaited' || cell.code !== code);
    const laterTools = [...laterCalls.map(({ tool }) => tool), ...reruns.flatMap(listUsedTools)];
    if (!laterTools.some((tool) => toolsAhead.includes(tool))) return 'missing';
  }

  const writes = ownCalls.filter(({ effectId }) => effectId !== null);
  // A cell that only read matters only if it was lost and nothing followed. Otherwise Claude has seen its error.
  if (writes.length === 0) return reason === 'lost' && ownCalls.length > 0 && !laterCalls.length ? 'missing' : 'done';

  const { repeatsAny, repeatsLast, getsFurther } = compareWrites(writes, laterCalls);
  if (repeatsLast) return 'done';
  if (!getsFurther) return reason === 'lost' ? 'missing' : 'doubtful';
  // New writes by other code may be the rest of the cell's work, or may be other work.
  const wasRunAgain = repeatsAny || finishedCells.some((cell) => cell.code === code);
  return wasRunAgain || toolsAhead?.length === 0 ? 'done' : 'doubtful';
}

/** Lists the write tools that the last of the `cells` had yet to call. Returns undefined if that cannot be told. */
function listToolsAhead(reason: UnfinishedCell['reason'], cells: Cell[], ownCalls: CellCall[]): string[] | undefined {
  const cell = cells.at(-1);
  if (!cell) return undefined;
  if (reason !== 'raised') return listUsedTools(cell);
  const found = findToolsAhead(cells, cell.ending?.stderr ?? '');
  if (!found) return undefined;
  const neverCalled = found.onLine.filter((tool) => !ownCalls.some((call) => call.tool === tool));
  const tools = [...found.ahead, ...neverCalled];
  return tools.length === 0 && found.onLine.length > 0 ? undefined : tools;
}

function compareWrites(writes: CellCall[], laterCalls: CellCall[]) {
  const tools = new Set(writes.map(({ tool }) => tool));
  const effects = new Set(writes.map(({ effectId }) => effectId));
  const laterEffects = new Set(laterCalls.map(({ effectId }) => effectId));
  const isRepeated = ({ effectId }: CellCall) => laterEffects.has(effectId);
  return {
    repeatsAny: writes.some(isRepeated),
    repeatsLast: writes.filter(({ entry }) => entry === writes.at(-1)?.entry).every(isRepeated),
    getsFurther: laterCalls.some(
      ({ tool, effectId }) => tools.has(tool) && effectId !== null && !effects.has(effectId),
    ),
  };
}
