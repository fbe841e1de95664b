import { joinLines } from '../base/format.js';
import type { EarlierWrite, WaitingCall } from '../definitions/run.js';
import { renderCall, shellQuote, toOneLine } from './render-text.js';

const MAX_RESULT_CHARACTERS = 300;

const REASON_LABELS: Record<WaitingCall['reason'], string> = {
  approval: 'Needs approval',
  possible_repeat: 'Possible repeat',
  in_doubt: 'In doubt',
};

const EARLIER_STATES: Record<EarlierWrite['state'], string> = {
  done: 'done',
  in_doubt: 'in doubt',
  not_done_yet: 'not done yet',
};

/** Describes a waiting call, and gives the commands that decide it. */
export function renderWaiting(call: WaitingCall): string {
  const id = shellQuote(call.call);
  const commands =
    call.reason === 'in_doubt'
      ? `Check the other system, then: durable-ptc resolve ${id} --done JSON   or   --not-done`
      : `durable-ptc approve ${id}   or   durable-ptc reject ${id}`;
  return `${describeWaiting(call)}\n  ${commands}`;
}

/** Returns everything that a person needs to know before deciding on a call. */
export function describeWaiting(call: WaitingCall): string {
  const { reason, earlier, rejections = [] } = call;
  return joinLines(
    `${REASON_LABELS[reason]}: ${renderCall(call)}`,
    earlier && renderEarlierWrite(earlier),
    ...rejections.map(
      ({ call, by, reason, at }) =>
        `  Rejected before: ${call}, by ${toOneLine(by)} at ${at}${reason ? `: ${toOneLine(reason)}` : ''}`,
    ),
    reason === 'possible_repeat' &&
      '  Approve it to do this write as well as the earlier one. Reject it to skip this write.',
  );
}

function renderEarlierWrite(earlier: EarlierWrite): string {
  const { call, tool, key, input, state, doneAt, result } = earlier;
  const resultText = typeof result === 'string' ? result : JSON.stringify(result);
  const ellipsis = resultText.length > MAX_RESULT_CHARACTERS ? '…' : '';
  return joinLines(
    `  Earlier write: ${input === null ? `${call}  ${tool} (its run has been purged)` : renderCall(earlier)}`,
    key !== null && `    key:    ${JSON.stringify(key)}`,
    `    state:  ${EARLIER_STATES[state]}${doneAt ? ` at ${doneAt}` : ''}`,
    result !== null && `    result: ${toOneLine(resultText.slice(0, MAX_RESULT_CHARACTERS))}${ellipsis}`,
  );
}
