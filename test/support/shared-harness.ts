import { createClient, createWorker, defineConfig } from 'durable-ptc';
import { startEmulator } from 'durable-ptc/testing';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { z } from 'zod';
import { Bank, owedTool, PAYMENTS_TABLE, payTool, WRITES } from './bank.js';
import { freshEndpoints, jobWith, query, unique } from './harness.js';

export const TOOLS = [owedTool('owed', { callers: 'both' }), ...WRITES.map((effect) => payTool(effect, effect))];

/** A job that pays the bank. Its prompt names the script that the model plays. */
export const bankJob = (fields = {}) =>
  jobWith({ input: z.string(), prompt: (script) => `<${script}>`, tools: TOOLS, ...fields });

/** Waits for a condition, for as long as a loaded machine may need. */
export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 25 });

/** One journal, emulator and worker for all the tests of a file. Each test plays a scene with a bank of its own. */
export function sharedHarness(fields = {}) {
  const scripts = new Map();
  const taskQueue = unique('queue');
  const configWith = (changes) =>
    defineConfig({ jobs: [bankJob()], taskQueue, anthropic: house.api.client(), ...fields, ...changes });
  let endpoints;
  let worker;

  function model(conversation) {
    const words = conversation.messages.flatMap(({ role, content }) => (role === 'user' ? content : []));
    const { script, heard } = scripts.get(words.findLast(({ text }) => scripts.has(text)).text);
    heard.push(conversation);
    return typeof script === 'function' ? script(conversation) : script;
  }

  const house = {
    api: undefined,
    client: undefined,
    sql: (text, values = []) => query(endpoints.databaseUrl, text, values),

    async stopWorker() {
      await worker?.stop();
      worker = undefined;
    },

    /** Replaces the worker with one whose config has these changes. */
    async deploy(changes = {}) {
      await house.stopWorker();
      worker = await createWorker(configWith(changes), { endpoints, logLevel: 'ERROR' });
      worker.run().catch(() => {});
    },

    scene() {
      const bank = new Bank(unique('bank'), house.sql);
      /** The conversation, each time that the model was to speak. */
      const heard = [];
      /** Takes a cell's code, or a script for the emulator. */
      const start = async (script, { job = 'job', ...options } = {}) => {
        const id = `${bank.name}.${unique()}`;
        scripts.set(`<${id}>`, { script: typeof script === 'string' ? [{ code: script }] : script, heard });
        return house.client.start(job, id, { id, ...options });
      };
      /** Gives the run once it has ended or waits for a person. */
      const play = async (script, options?) => house.rest((await start(script, options)).id);
      return { bank, heard, start, play };
    },

    rest: (id) => house.client.wait(id, { until: 'waiting' }),

    /** Moves what a run has done so far into the past, which no test has the time to wait for. */
    async age(id, interval) {
      await house.sql(
        `with calls as (update durable_ptc._calls set settled_at = settled_at - $2::interval where run_id = $1)
         update durable_ptc._entries set created_at = created_at - $2::interval, deadline = deadline - $2::interval
         where run_id = $1`,
        [id, interval],
      );
    },
  };

  beforeAll(async () => {
    ({ endpoints } = await freshEndpoints());
    await house.sql(PAYMENTS_TABLE);
    house.api = await startEmulator({ model });
    house.client = await createClient(configWith({}), { endpoints });
    await house.deploy();
  });

  afterAll(async () => {
    await house.stopWorker();
    await Promise.all([house.client.close(), house.api.close()]);
    expect(house.api.malformed).toEqual([]);
  });

  return house;
}
