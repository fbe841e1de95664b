import { type DecideOptions, decide } from '../decide.js';

export default function approve(options: DecideOptions, id: string): Promise<void> {
  return decide(options, 'Approved', (client) => client.approve(id, options));
}
