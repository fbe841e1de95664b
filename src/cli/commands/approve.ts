import { type DecideOptions, recordDecision } from '../decide.js';

export default function approve(options: DecideOptions, id: string): Promise<void> {
  return recordDecision(options, 'Approved', (client) => client.approve(id, options));
}
