import { UsageError } from '../../base/errors.js';
import { type DecideOptions, decide } from '../decide.js';
import { jsonArgument } from '../json-argument.js';

export default async function resolve(
  options: DecideOptions & { done?: string; notDone?: true },
  id: string,
): Promise<void> {
  const { done, notDone } = options;
  if (done === undefined && !notDone) throw new UsageError('Say what became of the write: --done JSON, or --not-done.');
  const resolution = done === undefined ? { notDone: true as const } : { done: await jsonArgument('--done', done) };
  return decide(options, notDone ? 'Not done:' : 'Done:', (client) => client.resolve(id, resolution, options));
}
