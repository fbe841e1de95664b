import { workflowInfo } from '@temporalio/workflow';
import type {
  BatchStage,
  BatchStageOptions,
  InputOf,
  ItemStage,
  Job,
  NameOf,
  OutputOf,
  RunStage,
  StageOptions,
} from '../definitions/stage.js';
import { pipelineActivities } from './proxies.js';
import { runStage } from './stage.js';

export interface JobProxies<Jobs extends readonly Job[]> {
  /** Runs a job as a child workflow. Throws an `ApplicationFailure` of type `StageFailed` unless it completes. */
  runJob<Name extends NameOf<Jobs>>(
    job: Name,
    input?: InputOf<Jobs, Name>,
    options?: StageOptions,
  ): Promise<RunStage<OutputOf<Jobs, Name>>>;

  /** Like `runJob`, for a batch. `results` iterates over the items in order, and fetches a page at a time. */
  runBatch<Name extends NameOf<Jobs>>(
    job: Name,
    items: readonly InputOf<Jobs, Name>[],
    options?: BatchStageOptions,
  ): Promise<BatchStage & { results(): AsyncIterable<ItemStage<OutputOf<Jobs, Name>>> }>;
}

/**
 * Lets your own workflow run a config's jobs as stages: `proxyJobs<typeof config>()`. Import only the config's type.
 * If your workflow runs on a different task queue, set `taskQueue` to the config's queue.
 */
export function proxyJobs<Config extends { jobs: readonly Job[] }>(
  proxyOptions: { taskQueue?: string } = {},
): JobProxies<Config['jobs']> {
  const activities = pipelineActivities(proxyOptions.taskQueue);
  const stageId = (stage: string) => `${workflowInfo().workflowId}/${stage}`;

  async function* results(id: string): AsyncGenerator<ItemStage<never>> {
    for (let page = await activities.ptcStageItems(id, 0); page.length > 0; ) {
      yield* page as ItemStage<never>[];
      page = await activities.ptcStageItems(id, page.at(-1)?.item ?? 0);
    }
  }

  return {
    async runJob(job, input, { stage = job, ...options } = {}) {
      const id = stageId(stage);
      await runStage({ ...options, kind: 'run', id, job, input }, activities);
      return (await activities.ptcRunStage(id)) as RunStage<never>;
    },
    async runBatch(job, items, { stage = job, ...options } = {}) {
      const id = stageId(stage);
      await runStage({ ...options, kind: 'batch', id, job, items }, activities);
      return { ...(await activities.ptcBatchStage(id)), results: () => results(id) };
    },
  };
}
