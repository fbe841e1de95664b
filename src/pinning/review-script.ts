import { formatCount } from '../base/format.js';
import type { Pin } from '../definitions/pinning.js';
import type { FieldPath } from '../sandbox/python.js';
import { CONSTANT_ANSWER_WARNING, submitsConstant } from './constant-answer.js';
import { analyzeScript, promptTakesDate } from './guard.js';
import { describeHardCodedValue } from './hard-coded-values.js';
import { formatFields } from './input-fields.js';
import { inspectScript } from './inspect-script.js';
import type { Recording } from './recording.js';

const CLOCK_CALL = /\.(now|utcnow|today)\(/;

const IGNORES_INPUT = 'The script does not read job_input, so it is refused for any other input.';
const IGNORES_DATE = 'The prompt takes the date and the script does not read as_of, so it is refused on any other day.';
const USES_CLOCK = "The script reads the clock. In a late or backfilled run, only as_of has the run's date.";
const IGNORES_DECLINE = 'If that write is declined, the script continues as if the write had succeeded.';
const ONLY_PRINTS = "The job has no output schema, so a pinned run's text is what the script prints.";

/** Returns the literals and warnings to show to the person who reviews a newly pinned script. */
export function reviewScript(
  recording: Recording,
  script: string,
  unreadFields: FieldPath[],
): Pick<Pin, 'literals' | 'warnings'> {
  const { job, directCalls, submission } = recording;
  const { literals, discardedCalls } = inspectScript(script);
  const { header, readsInput, readsDate, hardCoded } = analyzeScript(script);
  const writeTools = new Set(job?.tools.filter(({ effect }) => effect !== 'read').map(({ name }) => name));
  const uncheckedWrites = discardedCalls.filter(({ name }) => writeTools.has(name));

  const warnings = [
    readsInput ? warnOfUnreadFields(unreadFields) : JSON.stringify(header?.input) !== '{}' && IGNORES_INPUT,
    job !== undefined && promptTakesDate(job) && !readsDate && IGNORES_DATE,
    ...hardCoded.map(
      (value) => `${describeHardCodedValue(value)} Until then, the script is refused for another ${value.source}.`,
    ),
    ...uncheckedWrites.map(({ line, name }) => `Line ${line} discards the result of ${name}. ${IGNORES_DECLINE}`),
    CLOCK_CALL.test(script) && USES_CLOCK,
    submitsConstant(script) && CONSTANT_ANSWER_WARNING,
    directCalls.length > 0 &&
      `Claude made ${formatCount(directCalls.length, 'call')} directly, and may have written what it saw into the code.`,
    !submission && ONLY_PRINTS,
  ];
  return { literals, warnings: [...new Set(warnings)].filter((warning) => warning !== false) };
}

function warnOfUnreadFields(fields: FieldPath[]): string | false {
  if (fields.length === 0) return false;
  return `The script writes or ends without having read ${formatFields(fields)}, so it fails for an input that differs there.`;
}
