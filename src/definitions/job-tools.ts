import { digest } from '../base/json.js';
import { inputJsonSchema, isRecursive, outputJsonSchema } from '../base/json-schema.js';
import type { Job } from './job.js';
import type { Tool } from './tool.js';
import { SUBMIT_RESULT } from './tool-names.js';

/** A job's tools, with `submit_result` if it has an output. */
export function toolsOf(job: Job): readonly Tool[] {
  if (!job.output) return job.tools;
  const submitResult: Tool = {
    name: SUBMIT_RESULT,
    description:
      "Hands in the job's answer. The job is not done until you call it, best from the script that computed the answer. If you call it again, the last answer counts.",
    input: job.output,
    effect: 'read',
    callers: job.execution !== 'local' && isRecursive(job.output) ? 'direct' : 'both',
    run: () => ({ accepted: true }),
  };
  return [...job.tools, submitResult];
}

/** Those of `toolsOf`, and of the job's server tools. */
export function toolNamesOf(job: Job): string[] {
  return [...toolsOf(job), ...(job.params?.tools ?? [])].flatMap((tool) => ('name' in tool ? tool.name : []));
}

/** Changes when a call that was written for the tool could now mean something else. Its wording may change freely. */
export function contractOf({ name, effect, input, output }: Tool): string {
  const schemas = [inputJsonSchema(input, name), output && outputJsonSchema(output, name)];
  const isWording = (key: string, value: unknown) =>
    ['description', 'title'].includes(key) && typeof value === 'string';
  return digest([
    effect,
    JSON.parse(JSON.stringify(schemas, (key, value) => (isWording(key, value) ? undefined : value))),
  ]);
}
