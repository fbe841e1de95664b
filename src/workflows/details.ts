import type { CallGroup } from './call-group.js';
import { BACK_OFF, READ_JOURNAL, type Step } from './protocol.js';

/** Returns the Markdown that Temporal's UI shows for a run under "Current details". It contains no user data. */
export function describeStep(step: Step): string {
  switch (step.kind) {
    case READ_JOURNAL:
      return 'Reading the journal.';
    case 'round':
      return 'Waiting for Claude, or running the quick reads that it asked for.';
    case 'cell':
      return "Running Claude's script on the worker.";
    case 'pause':
      return `Calling tools: ${step.lanes.map(describeGroup).join(', ')}.`;
    case BACK_OFF:
      return 'Backing off, because the API or a tool asked all workers to slow down.';
    case 'wait':
      return 'Waiting for a person. `durable-ptc status` lists the calls.';
    case 'ended':
      return `Ended: ${step.status}.`;
  }
}

function describeGroup({ tool, ranges }: CallGroup): string {
  return `\`${tool}\` × ${ranges.reduce((calls, [first, last]) => calls + last - first + 1, 0)}`;
}
