import { scopeOf } from '../definitions/pinned/guard.js';
import { inspectScript } from '../definitions/pinned/inspect.js';
import { describeTie } from '../definitions/pinned/ties.js';
import type { Pin } from '../definitions/replay.js';
import { count } from '../definitions/wording.js';
import { constantAnswerWarning } from './answer.js';
import type { Recording } from './recording.js';

const READS_CLOCK = /\.(now|utcnow|today)\(/;

/** What to put before the person who reviews a newly pinned script. */
export function reviewOf(script: string, recording: Recording): Pick<Pin, 'literals' | 'warnings'> {
  const { literals } = inspectScript(script);
  const { origin, readsInput, ties } = scopeOf(script);
  const fields = Object.keys(Object(origin?.input));
  const unread = Array.isArray(origin?.input)
    ? []
    : fields.filter((field) => !literals.some(({ value }) => value === field));
  const direct = recording.callsOf(null).length;

  const warnings = [
    !readsInput &&
      fields.length > 0 &&
      'The script does not read job_input, so it is refused for any other input until it does.',
    ...ties.map((tie) => `${describeTie(tie)} Until then, the script is refused for another ${tie.to}.`),
    readsInput &&
      origin?.input instanceof Object &&
      unread.length > 0 &&
      `The script never names these fields of the input, and may ignore them: ${unread.join(', ')}.`,
    READS_CLOCK.test(script) &&
      "The script reads the clock. In a late or backfilled run, only as_of has the run's date.",
    constantAnswerWarning(script),
    direct > 0 && `Claude made ${count(direct, 'call')} directly, and may have written what it saw into the code.`,
    !recording.submission && "The job has no output schema, so a pinned run's text is what the script prints.",
  ];
  return { literals, warnings: warnings.filter((each) => each !== false) };
}
