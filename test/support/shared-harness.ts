import { beforeAll } from 'vitest';
import { z } from 'zod';
import { BANK_TOOLS, Bank, PAYMENTS_TABLE, WRITE_EFFECTS } from './bank.js';
import { jobWith, startHarnessWithoutWorker, unique } from './harness.js';

/** Defines a job with the bank's tools. Its prompt is the run's id, by which the emulator finds the run's script. */
export const bankJob = (fields = {}) =>
  jobWith({ input: z.string(), prompt: (runId) => `<${runId}>`, tools: BANK_TOOLS, ...fields });

export const localJob = (fields = {}) => bankJob({ execution: 'local', ...fields });

/** The names of the jobs that `hostedAndLocalJobs` defines. */
export const EXECUTIONS = ['hosted', 'local'];

export const hostedAndLocalJobs = (fields = {}, prefix = '') =>
  EXECUTIONS.map((execution) => bankJob({ name: prefix + execution, execution, ...fields }));

/** Every pair of a job from `hostedAndLocalJobs` and a kind of write. */
export const JOBS_AND_EFFECTS = EXECUTIONS.flatMap((job) => WRITE_EFFECTS.map((effect) => [job, effect]));

/**
 * Starts one journal, emulator and worker for all the tests of a file. The result has the members of
 * `startHarnessWithoutWorker` too, from the moment that the first test starts.
 */
export function sharedHarness(configFields = {}, emulatorOptions = {}) {
  const scriptsByPrompt = new Map();

  function followScript(conversation) {
    const blocks = conversation.messages.flatMap(({ role, content }) => (role === 'user' ? content : []));
    const prompt = blocks.findLast(({ text }) => scriptsByPrompt.has(text)).text;
    const { script, conversations } = scriptsByPrompt.get(prompt);
    conversations.push(conversation);
    return typeof script === 'function' ? script(conversation) : script;
  }

  const harness: any = {
    /** Gives one test a bank and scripts of its own, so that it can run concurrently with others. */
    scenario() {
      const bank = new Bank(unique('bank'), harness.sql);
      /** What the model was shown, once for each of its turns. */
      const conversations = [];
      /** Returns a new id. A run with that id as its input follows `script`: one cell's Python, or the emulator's turns. */
      const addScript = (script) => {
        const id = `${bank.name}.${unique()}`;
        scriptsByPrompt.set(`<${id}>`, {
          script: typeof script === 'string' ? [{ code: script }] : script,
          conversations,
        });
        return id;
      };
      /** Starts a run. With `input`, the job gets an object that has those fields and `id`. */
      const startScript = async (script, { job = 'job', input, ...options }: any = {}) => {
        const id = addScript(script);
        return harness.client.start(job, input ? { ...input, id } : id, { id, ...options });
      };
      /** Starts a run, and returns it once it has ended or is waiting for a person. */
      const runScript = async (script, options?) => harness.waitUntilIdle((await startScript(script, options)).id);
      return { bank, conversations, addScript, startScript, runScript };
    },

    /** Replaces the emulator's model for all runs, in files whose tests run one at a time and do not use the bank. */
    withModel(model) {
      harness.api.configure({ model });
      const requestsBefore = harness.api.requests.length;
      return { ...harness, newRequests: () => harness.api.requests.slice(requestsBefore) };
    },

    /** Returns the run once it has ended or is waiting for a person. */
    waitUntilIdle: (runId) => harness.client.wait(runId, { until: 'waiting' }),

    /** Replaces the worker, as a deployment would. */
    async restartWorker(configChanges = {}) {
      await harness.stopWorkers();
      await harness.startWorker(configChanges);
    },

    /** Simulates the passing of time, by moving a run's calls and entries into the past. */
    async backdate(runId, interval) {
      await harness.sql(
        `with calls as (update durable_ptc._calls set settled_at = settled_at - $2::interval where run_id = $1)
         update durable_ptc._entries set created_at = created_at - $2::interval, deadline = deadline - $2::interval
         where run_id = $1`,
        [runId, interval],
      );
    },
  };

  beforeAll(async () => {
    const fields = { jobs: [bankJob()], ...configFields };
    Object.assign(harness, await startHarnessWithoutWorker(fields, { model: followScript, ...emulatorOptions }));
    await Promise.all([harness.sql(PAYMENTS_TABLE), harness.startWorker()]);
    return harness.close;
  });

  return harness;
}
