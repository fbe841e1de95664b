import type { Lane, Step } from './protocol.js';

/** What Temporal's UI shows of a run under "Current details", as Markdown. A step holds no user data. */
export function detailsOf(step: Step): string {
  switch (step.kind) {
    case 'review':
      return 'Reading the journal.';
    case 'round':
      return 'Waiting for Claude.';
    case 'cell':
      return "Running Claude's script on the worker.";
    case 'pause':
      return `Calling tools: ${step.lanes.map(describeLane).join(', ')}.`;
    case 'hold':
      return 'Backing off from the API, with the rest of the fleet.';
    case 'wait':
      return 'Waiting for a person. `durable-ptc status` lists the calls.';
    case 'ended':
      return `Ended: ${step.status}.`;
  }
}

function describeLane({ tool, ranges }: Lane): string {
  return `\`${tool}\` × ${ranges.reduce((calls, [first, last]) => calls + last - first + 1, 0)}`;
}
