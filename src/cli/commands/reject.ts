import { type DecideOptions, decide } from '../decide.js';

export default function reject(options: DecideOptions, id: string): Promise<void> {
  return decide(options, 'Rejected', (client) => client.reject(id, options));
}
