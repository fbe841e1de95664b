import { type DecideOptions, recordDecision } from '../decide.js';

export default function reject(options: DecideOptions, id: string): Promise<void> {
  return recordDecision(options, 'Rejected', (client) => client.reject(id, options));
}
