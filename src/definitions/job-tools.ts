import { digest } from '../base/json.js';
import { isRecursive, toInputJsonSchema, toOutputJsonSchema } from '../base/json-schema.js';
import type { Job } from './job.js';
import type { Tool } from './tool.js';
import { SUBMIT_RESULT } from './tool-names.js';

/** Returns a job's tools, plus `submit_result` if the job has an output schema. */
export function getJobTools(job: Job): readonly Tool[] {
  if (!job.output) return job.tools;
  const submitResult: Tool = {
    name: SUBMIT_RESULT,
    description:
      "Submits the job's answer. The job is not done until you call it, preferably from the script that computed the answer. If you call it again, the last answer counts.",
    input: job.output,
    effect: 'read',
    callers: job.execution !== 'local' && isRecursive(job.output) ? 'direct' : 'both',
    run: () => ({ accepted: true }),
  };
  return [...job.tools, submitResult];
}

/** Returns the names of a job's tools, including `submit_result` and the server tools in `params`. */
export function getToolNames(job: Job): string[] {
  return [...getJobTools(job), ...(job.params?.tools ?? [])].flatMap((tool) => ('name' in tool ? tool.name : []));
}

/** Returns a hash that changes when existing calls to a tool could mean something else. Descriptions are ignored. */
export function computeToolContract({ name, effect, input, output }: Tool): string {
  const schemas = [toInputJsonSchema(input, name), output && toOutputJsonSchema(output, name)];
  const omitDescriptions = (key: string, value: unknown) =>
    ['description', 'title'].includes(key) && typeof value === 'string' ? undefined : value;
  return digest([effect, JSON.parse(JSON.stringify(schemas, omitDescriptions))]);
}
