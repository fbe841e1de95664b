import { approveOrReject, type DecideOptions } from '../decide.js';

export default function approve(options: DecideOptions, id: string): Promise<void> {
  return approveOrReject('approve', options, id);
}
