import type { CallGroup } from './call-group.js';
import type { Step } from './protocol.js';
import { BACK_OFF } from './protocol.js';

/** The Markdown that Temporal's UI shows for a run under "Current details". A step holds no user data. */
export function describeStep(step: Step): string {
  switch (step.kind) {
    case 'review':
      return 'Reading the journal.';
    case 'round':
      return 'Waiting for Claude, or running the quick reads that it asked for.';
    case 'cell':
      return "Running Claude's script on the worker.";
    case 'pause':
      return `Calling tools: ${step.lanes.map(describeGroup).join(', ')}.`;
    case BACK_OFF:
      return 'Backing off from the API or a tool, as all workers are.';
    case 'wait':
      return 'Waiting for a person. `durable-ptc status` lists the calls.';
    case 'ended':
      return `Ended: ${step.status}.`;
  }
}

function describeGroup({ tool, ranges }: CallGroup): string {
  return `\`${tool}\` × ${ranges.reduce((calls, [first, last]) => calls + last - first + 1, 0)}`;
}
