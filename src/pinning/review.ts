import { isRecord } from '../base/json.js';
import { formatCount } from '../base/wording.js';
import type { Literal, Pin } from '../definitions/pinning.js';
import { constantAnswerWarning } from './answer.js';
import { analyzeScript, isDated, type ScriptAnalysis } from './guard.js';
import { describeTie } from './hard-coded.js';
import { inspectScript } from './inspect.js';
import type { Archive, Recording } from './recording.js';

const READS_CLOCK = /\.(now|utcnow|today)\(/;

const IGNORES_INPUT = 'The script does not read job_input, so it is refused for any other input.';
const IGNORES_DATE = 'The prompt takes the date and the script does not read as_of, so it is refused on any other day.';
const USES_CLOCK = "The script reads the clock. In a late or backfilled run, only as_of has the run's date.";
const MISSES_DECLINE = 'If that write is declined, the script goes on as if it were done.';
const ONLY_PRINTS = "The job has no output schema, so a pinned run's text is what the script prints.";

/** What to put before the person who reviews a newly pinned script. */
export function reviewOf(
  { config }: Archive,
  recording: Recording,
  script: string,
): Pick<Pin, 'literals' | 'warnings'> {
  const { literals, discarded } = inspectScript(script);
  const scope = analyzeScript(script);
  const job = config.jobs.find(({ name }) => name === recording.run.job);
  const dated = job !== undefined && isDated(job);
  const writes = new Set(job?.tools.filter(({ effect }) => effect !== 'read').map(({ name }) => name));
  const unchecked = discarded.filter(({ name }) => writes.has(name));
  const direct = recording.callsOf(null).length;

  const warnings = [
    inputWarning(scope, literals),
    dated && !scope.readsDate && IGNORES_DATE,
    ...scope.ties.map((tie) => `${describeTie(tie)} Until then, the script is refused for another ${tie.to}.`),
    ...unchecked.map(({ line, name }) => `Line ${line} discards the result of ${name}. ${MISSES_DECLINE}`),
    READS_CLOCK.test(script) && USES_CLOCK,
    constantAnswerWarning(script),
    direct > 0 &&
      `Claude made ${formatCount(direct, 'call')} directly, and may have written what it saw into the code.`,
    !recording.submission && ONLY_PRINTS,
  ];
  return { literals, warnings: [...new Set(warnings)].filter((each) => each !== false) };
}

function inputWarning({ origin, readsInput }: ScriptAnalysis, literals: Literal[]): string | false {
  const input = origin?.input;
  if (!readsInput) return JSON.stringify(input) !== '{}' && IGNORES_INPUT;
  if (!isRecord(input)) return false;
  const named = new Set(literals.map(({ value }) => value));
  const unnamed = Object.keys(input).filter((field) => !named.has(field));
  return (
    unnamed.length > 0 &&
    `The script never names these fields of the input, and may ignore them: ${unnamed.join(', ')}.`
  );
}
