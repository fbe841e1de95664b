import { UsageError } from '../../base/errors.js';
import { type DecideOptions, recordDecision } from '../decide.js';
import { readJsonOption } from '../json-option.js';

type Options = DecideOptions & { done?: string; notDone?: true };

export default async function resolve(options: Options, id: string): Promise<void> {
  const { done, notDone } = options;
  if (done === undefined && !notDone) throw new UsageError('Was the write done? Give --done JSON, or --not-done.');
  const resolution = done === undefined ? { notDone: true as const } : { done: await readJsonOption('--done', done) };
  return recordDecision(options, notDone ? 'Not done:' : 'Done:', (client) => client.resolve(id, resolution, options));
}
