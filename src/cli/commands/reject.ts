import { approveOrReject, type DecideOptions } from '../decide.js';

export default function reject(options: DecideOptions, id: string): Promise<void> {
  return approveOrReject('reject', options, id);
}
