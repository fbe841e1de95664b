import { beforeAll } from 'vitest';
import { z } from 'zod';
import { BANK_TOOLS, Bank, PAYMENTS_TABLE } from './bank.js';
import { jobWith, startHarnessWithoutWorker, unique } from './harness.js';

/** Defines a job with the bank's tools. Its prompt is the run's id, by which the emulator finds the run's script. */
export const bankJob = (fields = {}) =>
  jobWith({ input: z.string(), prompt: (runId) => `<${runId}>`, tools: BANK_TOOLS, ...fields });

export const localJob = (fields = {}) => bankJob({ execution: 'local', ...fields });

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
      /** Starts a run. `script` is the Python of a single cell, or a script for the emulator. */
      const startScript = async (script, { job = 'job', ...options } = {}) => {
        const id = `${bank.name}.${unique()}`;
        scriptsByPrompt.set(`<${id}>`, {
          script: typeof script === 'string' ? [{ code: script }] : script,
          conversations,
        });
        return harness.client.start(job, id, { id, ...options });
      };
      /** Starts a run, and returns it once it has ended or is waiting for a person. */
      const runScript = async (script, options?) => harness.waitUntilIdle((await startScript(script, options)).id);
      return { bank, conversations, startScript, runScript };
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
